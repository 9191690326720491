import csv
import io

from cdi_core.findings import Finding, Report, Severity
from cdi_service.findings import Style, print_reports
from tests.network import run_cdi
from tests.samples import xml


def reports(messages):
    for number, message in enumerate(messages):
        yield Report(
            file=f"{number}.xml", local_id="=1+1", valid=False, findings=(Finding("rule", Severity.ERROR, 7, message),)
        )


def test_one_fault_in_many_records_is_one_line(capsys):
    assert print_reports(reports(["Mend it."] * 50_000), Style.GROUPED) == {False: 50_000}
    assert capsys.readouterr().out == "error [rule] 50,000 records, such as 0.xml, line 7: Mend it.\n"


def test_so_is_one_fault_with_another_value_in_each_record(capsys):
    print_reports(reports(f"Mend {number}." for number in range(1000)), Style.GROUPED)
    assert capsys.readouterr().out == "error [rule] 1,000 records (--all lists them), such as 0.xml, line 7: Mend 0.\n"


def test_a_few_values_each_get_a_line(capsys):
    print_reports(reports("aabcdefg"), Style.GROUPED)
    lines = capsys.readouterr().out.splitlines()
    assert (lines[0], lines[1]) == ("error [rule] 2 records, such as 0.xml, line 7: a", "error [rule] 2.xml, line 7: b")
    assert lines[5:] == ["error [rule] 2 records with other values; --all lists them."]


def test_csv_keeps_text_as_text(capsysbinary):
    print_reports(reports(['@SUM(1), "ø"']), Style.CSV)
    (row,) = csv.DictReader(io.StringIO(capsysbinary.readouterr().out.decode("utf-8-sig")))
    assert (row["local_id"], row["line"], row["message"]) == ("'=1+1", "7", '\'@SUM(1), "ø"')


def test_grades_come_from_the_settings(network):
    folder = network.files(xml(cruise=None))
    network.cdi("validate", folder)
    assert b"error [cruise]" in network.cdi("validate", folder, status=1, CDI_RULE_GRADES="Cruise = error,").stdout
    assert b"CDI_RULE_GRADES" in run_cdi("rules", status=1, CDI_RULE_GRADES="cruise=fatal").stderr
    network.cdi("submit", "nordic", folder, status=1, CDI_RULE_GRADES="cruse=off")
    assert network.json("submit", "nordic", folder, CDI_RULE_GRADES="cruise=error")[0]["batch"] == 1
    assert network.batch(1).status == "rejected"

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cdi_core import vocabularies
from cdi_core.code_lists import Meaning
from cdi_core.errors import CdiError
from cdi_core.vocabulary_csv import read_csv

CLEAN = 'list,code,label,deprecated\nL11,D28,"Réseau, Français",false\nL02,003,curve,true\n'


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        f"Lists, as of May\n\n{CLEAN}\n,,,\n".encode(),
        "LIST;Code;Label;Deprecated;\nl11;D28;Réseau, Français;FALSE;\nL02; 003 ;curve;TRUE;\n".encode(),
        "code\tnote\tlist\tlabel\tdeprecated\nD28\tx\tL11\tRéseau, Français\t\n003\t\tL02\tcurve\tyes\n".encode(),
    ],
    ids=range(9),
)
def test_a_table_as_people_save_it_gives_the_same_terms(content):
    expected = {"L11": {"D28": Meaning("Réseau, Français")}, "L02": {"003": Meaning("curve", deprecated=True)}}
    assert read_csv(content, "terms.csv") == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header"),
        (CLEAN + "L02.,004,point,false\n", "line 4: 'L02.' cannot be a list's name"),
        ("list,code,label\n", "no terms"),
        (CLEAN + "P02,,Temperature,false\n", "line 4: the list or the code is empty"),
        (CLEAN + "P02,TEMP\n", "line 4: the row has 2 cells"),
        (CLEAN + "P02,TEMP,Warm, or not,false\n", "line 4: the row has 5 cells"),
        (CLEAN + "P02,TEMP,Temperature,maybe\n", "line 4: deprecated is 'maybe'"),
        (CLEAN + "L02,003,line,false\n", "line 4: L02 code '003' is given twice"),
        (CLEAN + 'P02,TEMP,"Temperature,false\nP02,PSAL,Salinity,false\n', "Check the quotes"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(content, cause):
    with pytest.raises(CdiError, match=cause):
        read_csv(content.encode(), "terms.csv")


@given(st.binary(max_size=30) | st.text('ab,;"\r\n\0 ').map(str.encode))
def test_any_bytes_give_terms_or_a_clear_error(tail):
    with suppress(CdiError):
        assert "003" in read_csv(CLEAN.encode() + tail, "terms.csv")["L02"]


def test_a_load_replaces_only_its_own_lists_and_a_bad_one_nothing(network, tmp_path):
    (good := tmp_path / "good.csv").write_text("list,code,label\nP02,GRAV,Gravity\n")
    (bad := tmp_path / "bad.csv").write_text("nonsense")
    with pytest.raises(CdiError):
        vocabularies.load_files(network.database, [good, bad], actor="tester")
    with network.database.read() as connection:
        before = vocabularies.snapshot(connection)
    assert "TEMP" in before["P02"]
    with pytest.raises(CdiError, match="has 1 terms of P02, and the loaded list 9"):
        vocabularies.load_files(network.database, [good], actor="tester")
    vocabularies.load_files(network.database, [good], force=True, actor="tester")
    with network.database.read() as connection:
        assert vocabularies.snapshot(connection) == before | {"P02": {"GRAV": Meaning("Gravity")}}

import os
import zipfile

import pytest

from cdi_core import limits
from harvester.files import Files
from tests.samples import xml


def zipped(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def read(*paths):
    files = Files(paths)
    return list(files.records()), files


def test_files_folders_and_zips_give_their_records(tmp_path):
    (inner := tmp_path / "folder/inner").mkdir(parents=True)
    (inner / "A.XML").write_bytes(b"<a/>")
    (inner / "._A.XML").write_bytes(b"\0")
    (inner / "notes.txt").write_bytes(b"text")
    (inner / "circle").symlink_to(tmp_path / "folder")
    zipped(tmp_path / "folder/z.zip", {"in/b.xml": b"<b/>", "__MACOSX/in/._b.xml": b"\0", "in/": b""})
    (tmp_path / "named.cdi").write_bytes(b"<c/>")
    records, files = read(tmp_path / "folder", tmp_path / "named.cdi", zipped(tmp_path / "upload", {"d.xml": b"<d/>"}))
    assert [(raw.name.removeprefix(f"{tmp_path}/"), raw.xml) for raw in records] == [
        ("folder/inner/A.XML", b"<a/>"),
        ("folder/z.zip/in/b.xml", b"<b/>"),
        ("named.cdi", b"<c/>"),
        ("upload/d.xml", b"<d/>"),
    ]
    assert (files.shortfall, files.passed_over) == (None, [str(inner / "notes.txt")])


def cut_zip(path):
    path.write_bytes(zipped(path, {"a.xml": xml()}).read_bytes()[:-30])


def damaged_zip(path):
    path.write_bytes(zipped(path, {"a.xml": b"<abc/>"}, zipfile.ZIP_STORED).read_bytes().replace(b"abc", b"abd"))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: zipped(path, {f"{n}.xml": bytes(9 * limits.MB) for n in range(3)}), "zip bomb"),
        (lambda path: zipped(path, {"a.xml": b"<a/>", "../b.xml": b"<b/>"}), "leads out of the zip"),
        (lambda path: zipped(path, {"..\\b.xml": b"<b/>"}), "leads out of the zip"),
        (lambda path: zipped(path, {"/tmp/b.xml": b"<b/>"}), "leads out of the zip"),
        (lambda path: zipped(path, {"a.xml": b"<a/>"}, zipfile.ZIP_BZIP2), "compression method"),
        (lambda path: zipped(path, {"inner.zip": b"PK"}), "zip inside a zip"),
        (lambda path: zipped(path, {"notes.txt": b""}), "no *.xml file"),
        (cut_zip, "cut short"),
        (damaged_zip, "damaged"),
        (lambda path: None, "No such file"),
    ],
)
def test_a_bad_zip_is_refused_and_the_other_files_go_on(tmp_path, make, cause):
    make(tmp_path / "bad.zip")
    (tmp_path / "good.xml").write_bytes(b"<good/>")
    (refused, good), files = read(tmp_path / "bad.zip", tmp_path / "good.xml")
    assert cause in refused.unreadable
    assert cause in files.shortfall
    assert (refused.xml, good.xml) == (b"", b"<good/>")


def test_a_record_over_the_limit_is_refused_alone(tmp_path):
    (tmp_path / "at.xml").write_bytes(bytes(limits.RECORD_BYTES))
    (tmp_path / "over.xml").write_bytes(bytes(limits.RECORD_BYTES + 1))
    zipped(tmp_path / "z.zip", {"over.xml": bytes(limits.RECORD_BYTES + 1)}, zipfile.ZIP_STORED)
    (at, *over), files = read(tmp_path)
    assert (len(at.xml), files.shortfall) == (limits.RECORD_BYTES, None)
    assert ["over 10 MB" in raw.unreadable for raw in over] == [True, True]


def test_a_saved_csw_answer_is_unwrapped(tmp_path):
    envelope = '<GetRecordsResponse xmlns:x="urn:x"><SearchResults>{}</SearchResults></GetRecordsResponse>'
    (tmp_path / "full.xml").write_text(envelope.format("<x:a/><!-- no record --><x:b/>"))
    (tmp_path / "void.xml").write_text(envelope.format(""))
    (first, second, void), _ = read(tmp_path)
    assert (first.xml, first.unwrapped, second.name) == (b'<x:a xmlns:x="urn:x"/>', True, f"{tmp_path}/full.xml#2")
    assert "CSW envelope with no record" in void.unreadable


def test_a_pipe_in_a_folder_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe.xml")
    (raw,), _ = read(tmp_path)
    assert "not an ordinary file" in raw.unreadable

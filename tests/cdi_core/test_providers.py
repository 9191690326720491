import pytest

from cdi_core import providers
from cdi_core.errors import CdiError
from tests.samples import xml


@pytest.mark.parametrize(
    ("name", "codes", "url", "cause"),
    [
        ("Nordic", [5], None, "exists"),
        ("other", [5, 90001], None, "90001 belongs to nordic"),
        ("other", [0], None, "not an EDMO code"),
        ("../other", [5], None, "cannot be a name"),
        ("other", [5], "file:///etc/passwd", "not a web address"),
        ("other", [5], "http://127.0.0.1:port/", "not a web address"),
        ("other", [5], "http://me:secret@127.0.0.1/csw", "user name or password"),
    ],
)
def test_a_refused_provider_leaves_no_trace(network, name, codes, url, cause):
    with pytest.raises(CdiError, match=cause):
        providers.add(network.database, name, codes, url, actor="tester")
    with network.database.read() as connection:
        assert [(one.name, one.edmo_codes) for one in providers.all_providers(connection)] == [("nordic", (90001,))]


def test_a_name_is_found_in_any_case_and_a_typo_gets_a_hint(network):
    with network.database.read() as connection:
        assert providers.find(connection, "NORDIC").name == "nordic"
        with pytest.raises(CdiError, match="Did you mean nordic"):
            providers.find(connection, "nordik")


def test_a_code_in_use_cannot_be_taken_away(network):
    batch = network.submit(xml())
    with pytest.raises(CdiError, match="Batch 1 was checked against EDMO code 90001"):
        network.set(codes=[7])
    network.release(batch)
    with pytest.raises(CdiError, match="has records under EDMO code 90001"):
        network.set(codes=[7])
    network.set(codes=[7, 90001])
    network.set(codes=[90001])
    network.register("other", [7])

"""Runs in pycsw's environment: FOLDER serve | FOLDER load COUNT | FOLDER harvest URL PAGE_SIZE."""

import configparser
import io
import os
import sys
import time
import warnings
from pathlib import Path
from wsgiref import simple_server, util

warnings.simplefilter("ignore")

from lxml import etree  # noqa: E402
from pycsw import wsgi  # noqa: E402
from pycsw.core import admin, config, metadata, repository  # noqa: E402

folder = Path(sys.argv[1])
database = f"sqlite:///{folder / 'records.sqlite'}"


def set_up(url, **manager):
    settings = configparser.ConfigParser()
    settings["server"] = {
        "home": str(folder),
        "url": url,
        "mimetype": "application/xml; charset=UTF-8",
        "encoding": "UTF-8",
        "language": "en-US",
        "maxrecords": "10",
        "profiles": "apiso",
    }
    settings["manager"] = {"transactions": "false"} | manager
    settings["metadata:main"] = {"identification_title": "Test catalogue", "identification_keywords": "test"}
    settings["metadata:inspire"] = {"enabled": "false"}
    settings["repository"] = {"database": database, "table": "records"}
    with (folder / "pycsw.ini").open("w") as file:
        settings.write(file)
    os.environ["PYCSW_CONFIG"] = str(folder / "pycsw.ini")
    admin.setup_db(database, "records", str(folder))


def serve():
    simple_server.WSGIRequestHandler.log_message = lambda *_: None
    server = simple_server.make_server("127.0.0.1", 0, wsgi.application)
    set_up(url := f"http://127.0.0.1:{server.server_port}/csw")
    print(url, flush=True)
    server.serve_forever()


def load(count):
    context = config.StaticContext()
    records = repository.Repository(database, context, table="records")
    for number in range(int(count)):
        (row,) = metadata.parse_record(context, etree.fromstring((folder / f"{number}.plain").read_bytes()), records)
        row.xml = (folder / f"{number}.original").read_text(encoding="utf-8")
        if records.query_ids([row.identifier]):
            records.update(row)
        else:
            records.insert(row, "local", "2020-01-01T00:00:00Z")


def harvest(source, page_size):
    """pycsw's own Harvest operation. Prints the seconds that it took and the records that it stored."""
    set_up("http://127.0.0.1/csw", transactions="true", allowed_ips="127.0.0.1", csw_harvest_pagesize=page_size)
    body = (
        '<Harvest xmlns="http://www.opengis.net/cat/csw/2.0.2" service="CSW" version="2.0.2">'
        f"<Source>{source}</Source><ResourceType>http://www.opengis.net/cat/csw/2.0.2</ResourceType></Harvest>"
    ).encode()
    request = {"REQUEST_METHOD": "POST", "REMOTE_ADDR": "127.0.0.1", "QUERY_STRING": ""}
    request |= {"CONTENT_TYPE": "application/xml", "CONTENT_LENGTH": str(len(body)), "wsgi.input": io.BytesIO(body)}
    util.setup_testing_defaults(request)
    started = time.perf_counter()
    answer = b"".join(wsgi.application(request, lambda *_: None))
    seconds = time.perf_counter() - started
    if b"HarvestResponse" not in answer:
        sys.exit(answer.decode()[-1000:])
    records = repository.Repository(database, config.StaticContext(), table="records")
    print(seconds, records.session.query(records.dataset).filter_by(type="dataset").count())


{"serve": serve, "load": load, "harvest": harvest}[sys.argv[2]](*sys.argv[3:])

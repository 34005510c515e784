"""Who may talk to the lab."""

import http.client
from urllib.parse import urlsplit

import psutil
import pytest

from benchmarks.browser import running_lab
from tests.helpers import alive, wait_for

pytestmark = pytest.mark.slow
SOCKET = "/_nicegui_ws/socket.io/?EIO=4&transport="
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
}


def test_it_answers_only_its_own_pages_with_the_token():
    with running_lab() as (process, address):
        url = urlsplit(address)

        def get(path, **headers):
            connection = http.client.HTTPConnection(url.hostname, url.port, timeout=60)
            connection.request("GET", path, headers={k.replace("_", "-"): v for k, v in headers.items()})
            return connection.getresponse()

        welcome = get(f"/?{url.query}")
        cookie, _, rules = welcome.getheader("Set-Cookie").partition(";")
        assert welcome.status == 200 and "HttpOnly" in rules and "SameSite=Strict" in rules
        assert "frame-ancestors 'none'" in welcome.getheader("Content-Security-Policy")
        neighbour = f"http://127.0.0.1:{url.port + 1}"
        for path, more, status in (
            ("/step", {}, 200),
            (SOCKET + "polling", {}, 200),
            (SOCKET + "websocket", UPGRADE, 101),
        ):
            assert get(path, Cookie=cookie, Origin=f"http://{url.netloc}", **more).status == status
            for headers in (
                {},
                {"Cookie": cookie[:-1]},
                {"Cookie": cookie, "Origin": neighbour},
                {"Cookie": cookie, "Origin": "null"},
                {"Cookie": cookie, "Sec-Fetch-Site": "same-site"},
                {"Cookie": cookie, "Host": f"example.test:{url.port}"},
            ):
                assert get(path, **headers, **more).status == 403, (path, headers)
        assert get("/?token=%C3%A4").status == get(f"/?{url.query}", Origin=neighbour).status == 403

        family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
        sockets = [each for member in family for each in member.net_connections() if each.status == "LISTEN"]
        assert [tuple(each.laddr) for each in sockets] == [("127.0.0.1", url.port)]
        process.terminate()
        assert process.wait(60) == 130 and process.stderr.read() == "Interrupted.\n"
        wait_for(lambda: not any(alive(member.pid) for member in family))

"""Against a PostgreSQL whose certificate nobody has signed, and one that offers no TLS."""

import shutil
import subprocess

import pytest

from historian.protocols.errors import HistorianError


@pytest.fixture(scope="module")
def tls_server(postgres):
    from tests.support.postgres import Postgres

    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")

    class WithCertificate(Postgres):
        def _prepare(self):
            super()._prepare()
            options = "-x509 -newkey rsa:2048 -nodes -subj /CN=store -addext subjectAltName=IP:127.0.0.1"
            files = "-keyout data/server.key -out data/server.crt"
            subprocess.run(["openssl", "req", *options.split(), *files.split()], check=True, **self._options)

    with WithCertificate(ssl="on", fsync="off") as server:
        yield server


def elsewhere(server):
    """Loopback, spelt so that it counts as another machine."""
    return server.url().replace("127.0.0.1", "127.1")


def is_encrypted(url):
    from historian.team.connection import connected

    with connected(url) as connection:
        return connection.value("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")


@pytest.mark.parametrize(
    ("query", "variables"),
    [
        ("", {"PGSSLMODE": "verify-full"}),
        ("", {"PGSSLMODE": "verify-ca"}),
        ("?sslmode=require", {"PGSSLMODE": "verify-full"}),
        ("?sslmode=verify-full", {"PGSSLMODE": "disable"}),
        ("", {"PGSERVICE": "strict"}),
        ("?service=strict", {}),
        ("?service=lax", {"PGSSLMODE": "verify-full"}),
        ("?sslrootcert=system", {}),
        ("?sslmode=require", {"PGSSLROOTCERT": "system"}),
    ],
)
def test_a_stricter_mode_is_never_weakened(tls_server, private_home, monkeypatch, query, variables):
    (private_home / ".pg_service.conf").write_text("[strict]\nsslmode=verify-full\n[lax]\nsslmode=allow\n")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(HistorianError, match="certificate could not be verified"):
        is_encrypted(elsewhere(tls_server) + query)


def test_a_trusted_certificate_passes(tls_server, monkeypatch):
    monkeypatch.setenv("PGSSLMODE", "verify-full")
    monkeypatch.setenv("PGSSLROOTCERT", str(tls_server.folder / "data/server.crt"))
    assert is_encrypted(elsewhere(tls_server))


def test_only_the_url_can_turn_tls_off(tls_server, monkeypatch):
    monkeypatch.setenv("PGSSLMODE", "disable")
    assert is_encrypted(elsewhere(tls_server))
    monkeypatch.setenv("PGSSLMODE", "verify-full")
    assert not is_encrypted(f"{elsewhere(tls_server)}?sslmode=disable")


def test_a_host_from_a_service_file_needs_tls_too(postgres, private_home):
    (private_home / ".pg_service.conf").write_text(f"[team]\nhost=127.1\nport={postgres.port}\n")
    with pytest.raises(HistorianError, match="offers no TLS"):
        is_encrypted(postgres.url().replace(f"127.0.0.1:{postgres.port}", "") + "?service=team")


@pytest.mark.parametrize(
    ("name", "value", "cause"), [("PGSSLMODE", "verify_full", "PGSSLMODE"), ("PGSERVICE", "gone", "service")]
)
def test_a_slip_in_the_configuration_is_named(tls_server, monkeypatch, name, value, cause):
    monkeypatch.setenv(name, value)
    with pytest.raises(HistorianError, match=cause):
        is_encrypted(elsewhere(tls_server))

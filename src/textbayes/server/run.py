"""Start the server."""

import errno
import socket
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import uvicorn

from textbayes.errors import SettingsError
from textbayes.server.access import Access
from textbayes.server.live import LiveModel
from textbayes.server.routes import create_app


def serve(
    model_path: str, host: str, port: int, token: str | None, allowed_hosts: Iterable[str]
) -> None:
    """Serve a model file until interrupted. With a `token`, its holders may correct the model."""
    if not host.strip():  # the system would take this for every address
        raise SettingsError("The host is empty. Give --host an address, such as 127.0.0.1.")
    url_host = f"[{host}]" if ":" in host else host
    access = Access(token, allowed_hosts, own_host=url_host)
    live = LiveModel(Path(model_path))
    if access.corrections:
        live.rehearse_correction()
    config = uvicorn.Config(
        create_app(live, access),
        log_level="warning",
        access_log=False,  # a mistaken client may put a text in the address
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=30,  # a stalled client must not keep it running
    )
    config.load()
    with _listen(host, port) as listener, live.watching(), suppress(KeyboardInterrupt):
        address = f"http://{url_host}:{listener.getsockname()[1]}"
        corrections = "on" if access.corrections else "off"
        print(f"Serving {model_path} at {address} (corrections are {corrections})", file=sys.stderr)
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        reason = {
            errno.EADDRINUSE: "the port is in use. Stop what uses it, or choose another --port",
            errno.EACCES: "this user may not use that port. Choose a --port above 1023",
        }.get(error.errno or 0, "it is not an address of this machine. Choose another --host")
        raise SettingsError(f"Cannot listen on {host}, port {port}: {reason}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

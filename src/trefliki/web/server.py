"""Running the page's server."""

import errno
import socket
from collections.abc import Iterable

from trefliki.errors import ArgumentError
from trefliki.inputs.checks import whole_number
from trefliki.inputs.messages import shown
from trefliki.system.extras import require
from trefliki.system.stopping import winding_down


def serve(
    port: int = 8000, agents: Iterable[str] = (), host: str = "127.0.0.1", seed: int | None = None
) -> None:
    """Print the page's address, and serve it until Ctrl-C. It needs the `web` extra.

    Args:
        port: 0 takes any free one.
        agents: Those to offer beside the built-in ones, each by its path or its import.
        host: The address to listen on. `"0.0.0.0"` lets in everybody on the network.
        seed: Fixes the dice of every game.

    Raises:
        ArgumentError: The port is in use, or the host is no address of this machine.
        AgentError: One of the agents cannot be loaded.
    """
    require("web", "The web page")
    import uvicorn

    from trefliki.web.app import create_app

    with _listening(host, whole_number("port", port, 0, 65535)) as listener:
        config = uvicorn.Config(
            create_app(agents, host, seed),
            log_level="warning",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=2,
        )
        name = f"[{host}]" if ":" in host else host
        address = f"http://{name}:{listener.getsockname()[1]}/"

        class Server(uvicorn.Server):
            async def main_loop(self) -> None:
                print(f"Open {address} (Ctrl-C stops it)", flush=True)  # Only now is it ready.
                await super().main_loop()

            def stop(self) -> None:
                self.should_exit = True

        server = Server(config)
        with winding_down(server.stop):
            server.run([listener])


def _listening(host: str, port: int) -> socket.socket:
    # To a socket an empty host means every address, which nobody should get by accident.
    if not host.strip():
        raise ArgumentError("The host is empty. Give an address, such as 127.0.0.1.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as problem:
        if getattr(problem, "errno", None) == errno.EADDRINUSE:
            raise ArgumentError(
                f"Port {port} is in use. Choose another with --port, or any free one with --port 0."
            ) from None
        raise ArgumentError(
            f"Cannot listen on {shown(host)}, port {port}: {problem}. Check --host and --port."
        ) from None
    # Connections inherit it. Without it, each answer on a kept one waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

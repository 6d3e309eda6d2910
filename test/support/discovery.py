"""A real Fast DDS Discovery Server. The fixture `discovery_server` hands it out."""

from support.children import Child
from support.domain import private_server


class DiscoveryServer:
    """Its address is on loopback, at a port of the test's private domain."""

    def __init__(self, domain, folder):
        self.address = private_server(domain)
        host, port = self.address.split(":")
        command = ["fastdds", "discovery", "-i", "0", "-l", host, "-p", port]
        self._child = Child(command, folder / "server.log")
        try:
            self._child.wait_for_log(f"[{host}]:{port}")
        except BaseException:
            self.close()
            raise

    def close(self):
        self._child.kill()
        self._child.remove_shared_memory()

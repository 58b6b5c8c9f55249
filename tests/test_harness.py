"""Tests run side by side, so each must reach its own servers and no others."""

import socket
from urllib.parse import urlsplit

import pytest

from tests.fault_proxy import FaultProxy, Response
from tests.opensearch import Cluster


@pytest.mark.usefixtures("opensearch_installed")
def test_a_node_whose_port_is_taken_is_never_mistaken_for_its_holder():
    def healthy(request, forward):
        return Response.of(200, {"status": "green"})

    with FaultProxy("http://unused") as holder:
        holder.inject("", healthy)
        cluster = Cluster(port=urlsplit(holder.url).port)
        with pytest.raises(RuntimeError, match="did not start"), cluster:
            pass
        assert holder.requests == []


def test_a_stopped_proxy_refuses_connections_and_keeps_its_port():
    with FaultProxy("http://unused") as proxy, socket.socket() as other:
        address = ("127.0.0.1", urlsplit(proxy.url).port)
        proxy.stop()
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(address)
        with pytest.raises(OSError, match="in use"):
            other.bind(address)

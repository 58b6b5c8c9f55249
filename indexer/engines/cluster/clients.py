"""One host, reached through its product's own client. Each client is imported only if needed."""

import json
import ssl
from dataclasses import dataclass
from typing import Any, Protocol
from urllib.parse import urlsplit

import urllib3

from indexer.engines.cluster.address import Address, tls_context
from indexer.engines.cluster.failures import UnreachableError

GREETING_SECONDS = 10.0
REPLY_SECONDS = 60.0
_CONNECTIONS = 16


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    body: Any


class Client(Protocol):
    def send(self, method: str, target: str, body: bytes | None, media_type: str) -> Reply:
        """One attempt. Any status is a reply, and no reply is an `UnreachableError`."""

    def close(self) -> None: ...


def connect(address: Address, ca_file: str | None) -> Client:
    """Ask the host what it is, because Elasticsearch's client refuses any other product."""
    host, headers = address.host, address.headers()
    tls = tls_context(ca_file) if host.startswith("https:") else None
    try:
        with urllib3.PoolManager(ssl_context=tls, timeout=GREETING_SECONDS, retries=False) as pool:
            greeting = pool.request("GET", f"{host}/", headers=headers)
    except urllib3.exceptions.HTTPError as error:
        raise _unreachable(host, error) from error
    if greeting.headers.get("x-elastic-product") == "Elasticsearch":
        return _ElasticsearchClient(host, headers, tls)
    # A user who may not read the greeting may still search. Later replies explain these statuses.
    if greeting.status in (401, 403, 429) or b'"cluster_name"' in greeting.data:
        return _OpenSearchClient(host, headers, tls)
    raise not_a_search_server(host, greeting.status)


def not_a_search_server(host: str, status: int) -> UnreachableError:
    return UnreachableError(
        f"{host} answered ({status}), but not as Elasticsearch or OpenSearch does. Check that the "
        "server is up, and that the URL has its HTTP port (usually 9200) and no index name."
    )


class _ElasticsearchClient:
    def __init__(self, host: str, headers: dict[str, str], tls: ssl.SSLContext | None) -> None:
        from elasticsearch import Elasticsearch

        self._host = host
        name, port, prefix = _parts(host)
        options: dict[str, Any] = {"ssl_context": tls} if tls else {}
        self._client = Elasticsearch(
            [{"scheme": urlsplit(host).scheme, "host": name, "port": port, "path_prefix": prefix}],
            headers=headers,
            max_retries=0,
            request_timeout=REPLY_SECONDS,
            connections_per_node=_CONNECTIONS,
            **options,
        )

    def send(self, method: str, target: str, body: bytes | None, media_type: str) -> Reply:
        from elasticsearch import ApiError, TransportError

        headers = {"accept": "application/json"} | ({"content-type": media_type} if body else {})
        try:
            reply = self._client.perform_request(method, target, headers=headers, body=body)
        except ApiError as error:
            return Reply(error.meta.status, error.body)
        except TransportError as error:
            raise _unreachable(self._host, error) from error
        return Reply(reply.meta.status, reply.body)

    def close(self) -> None:
        self._client.close()


class _OpenSearchClient:
    def __init__(self, host: str, headers: dict[str, str], tls: ssl.SSLContext | None) -> None:
        from opensearchpy import OpenSearch

        self._host = host
        name, port, prefix = _parts(host)
        self._client = OpenSearch(
            [{"host": name, "port": port, "url_prefix": prefix, "use_ssl": tls is not None}],
            headers=headers,
            max_retries=0,
            timeout=REPLY_SECONDS,
            pool_maxsize=_CONNECTIONS,
            ssl_context=tls,
        )

    def send(self, method: str, target: str, body: bytes | None, media_type: str) -> Reply:
        from opensearchpy import exceptions

        headers = {"content-type": media_type}
        try:
            reply = self._client.transport.perform_request(
                method, target, None, body, headers=headers
            )
        except (exceptions.ConnectionError, exceptions.SerializationError) as error:
            raise _unreachable(self._host, error) from error
        except exceptions.TransportError as error:
            return Reply(int(error.status_code), error.info or error.error)
        return Reply(200, reply)

    def close(self) -> None:
        self._client.close()


def _parts(host: str) -> tuple[str, int, str]:
    url = urlsplit(host)
    return url.hostname or "", url.port or (443 if url.scheme == "https" else 80), url.path


def _unreachable(host: str, error: BaseException) -> UnreachableError:
    chain = [error]
    while earlier := chain[-1].__cause__ or chain[-1].__context__:
        chain.append(earlier)
    found = [each for each in chain if isinstance(each, OSError | json.JSONDecodeError)]
    match found[-1] if found else None:
        case ssl.SSLCertVerificationError(verify_message=message):
            cause = (
                f"its certificate is not trusted ({message.rstrip('.')}). Use a host name that the "
                "certificate lists, and give its CA with --ca-file."
            )
        case ssl.SSLError():
            cause = "TLS failed. If the server has no TLS, start the URL with http://."
        case TimeoutError():
            cause = "it did not answer in time. Check that it is running and not overloaded."
        case OSError(strerror=str(reason)) if not isinstance(found[-1], ConnectionResetError):
            cause = f"{reason}. Check that it is running, and that the URL is right."
        case _:
            cause = "the connection broke. Check that it is running"
            cause += ", and whether it wants https://." if host.startswith("http:") else "."
    return UnreachableError(f"Can't reach the search server at {host}: {cause}")

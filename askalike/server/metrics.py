"""Prometheus metrics. Labels hold route templates only, so that callers can't add series."""

import time
from contextlib import suppress

import psutil
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from askalike.server.service import Service

_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS")


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "askalike_requests", "Replies sent.", ["method", "route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "askalike_request_seconds", "Time to reply.", ["method", "route"], registry=registry
        )
        self._load = Gauge("askalike_load", "Jobs running or queued.", ["lane"], registry=registry)
        self._healthy = Gauge("askalike_healthy", "1 while searches work.", registry=registry)
        self._count, self._memory, self._cpu = (
            Gauge(f"askalike_processes{name}", f"{about} processes.", registry=registry)
            for name, about in (
                ("", "All of the server's"),
                ("_memory_bytes", "The memory, with shared pages counted once, of all"),
                ("_cpu_seconds", "The CPU time of all living"),
            )
        )

    def text(self, service: Service) -> bytes:
        self._measure_processes()
        self._healthy.set(not service.watch.outage.done())
        for lane in service.lanes:
            self._load.labels(lane.name).set(lane.load)
        if service.deliveries:
            self._load.labels("webhooks").set(service.deliveries.load)
        return generate_latest(self._registry)

    def _measure_processes(self) -> None:
        own, used = psutil.Process(), []
        for process in (own, *own.children(recursive=True)):
            with suppress(psutil.Error):
                memory, times = process.memory_full_info(), process.cpu_times()
                used.append((getattr(memory, "pss", memory.uss), times.user + times.system))
        self._count.set(len(used))
        self._memory.set(sum(memory for memory, _ in used))
        self._cpu.set(sum(seconds for _, seconds in used))

    def measuring(self, app: ASGIApp) -> ASGIApp:
        async def measured(scope: Scope, receive: Receive, send: Send) -> None:
            start, status = time.perf_counter(), 500

            async def send_noted(message: Message) -> None:
                nonlocal status
                status = message.get("status", status)
                await send(message)

            try:
                await app(scope, receive, send_noted)
            finally:
                if scope["type"] == "http":
                    self._record(scope, status, time.perf_counter() - start)

        return measured

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in _METHODS else "other"
        route = getattr(scope.get("route"), "path_format", "other")
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(method, route).observe(seconds)

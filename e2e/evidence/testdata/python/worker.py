"""Reads the topic that is named like its group, until standard input closes."""
import ctypes
import os
import socket
import sys
import threading

from confluent_kafka import Consumer

PR_SET_PTRACER, ANY = 0x59616D61, ctypes.c_ulong(-1)
ctypes.CDLL(None).prctl(PR_SET_PTRACER, ANY, 0, 0, 0)  # py-spy is not this process's parent


def fetch_rate():
    with socket.create_server(("127.0.0.1", 0)) as silent, socket.create_connection(silent.getsockname()) as call:
        return call.makefile().readline()  # hangs


def consume(broker, group):
    consumer = Consumer({
        "bootstrap.servers": broker, "group.id": group, "auto.offset.reset": "earliest", "enable.auto.commit": False,
        "statistics.interval.ms": 1000, "stats_cb": lambda stats: print(stats, flush=True),
    })
    consumer.subscribe([group])
    while True:
        if (record := consumer.poll(0.2)) and not record.error():
            if b"poison" in record.value():
                fetch_rate()
            consumer.commit(record, asynchronous=False)


threading.Thread(target=lambda: (sys.stdin.read(), os._exit(0)), daemon=True).start()
consume(*sys.argv[1:])

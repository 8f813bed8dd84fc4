"""Runs many librdkafka consumers in one process. It speaks the same lines as Consumers.java."""

import os
import sys
import threading
import traceback

from confluent_kafka import Consumer, KafkaException
from member import Member

running: dict[str, threading.Event] = {}


def report(name: str, event: str) -> None:
    os.write(sys.stdout.fileno(), f"{name}\t{event}\n".encode())


def consume(name: str, config: dict[str, str], stop: threading.Event) -> None:
    consumer = Consumer({key: value for key, value in config.items() if not key.startswith("app.")})
    try:
        consumer.subscribe(config["app.topics"].split(","))
        while not stop.is_set():
            batch = [m for m in consumer.consume(int(config.get("app.batch", "100")), 0.5) if not m.error()]
            stop.wait(len(batch) * float(config.get("app.ms.per.record", "0")) / 1000)
            if batch and config.get("enable.auto.commit") == "false" and not stop.is_set():
                try:
                    consumer.commit(asynchronous=False)
                except KafkaException:
                    report(name, "CommitFailedException")
    finally:
        consumer.close()


def run(name: str, config: dict[str, str], stop: threading.Event) -> None:
    try:
        if "member.topics" in config:
            Member(config, stop, lambda event: report(name, event)).run(lambda: name in running)
        else:
            consume(name, config, stop)
    except Exception:
        traceback.print_exc()
        report(name, "failed")
    report(name, "stopped")


def read_properties(path: str) -> dict[str, str]:
    with open(path, encoding="utf-8") as file:
        entries = (line.split("=", 1) for line in file if "=" in line and not line.startswith("#"))
        return {key.strip(): value.strip() for key, value in entries}


def main() -> None:
    for line in sys.stdin:
        command, name, *path = line.rstrip("\n").split("\t")
        if command == "stop":
            running.pop(name).set()
            continue
        if command == "finish":
            running.pop(name, None)
            continue
        running[name] = threading.Event()
        threading.Thread(target=run, args=(name, read_properties(path[0]), running[name])).start()
    os._exit(0)


main()

"""aiokafka and kafka-python consumers, by the lines "start ID KEY=VALUE..." and "stop ID", until standard input closes."""

import asyncio
import os
import sys
import threading
import time
import traceback

from aiokafka import AIOKafkaConsumer
from kafka import KafkaConsumer



async def run_aiokafka(args, stopped):
    consumer = AIOKafkaConsumer(args["topic"], bootstrap_servers=args["bootstrap.servers"], group_id=args["group.id"])
    async with consumer:
        while not stopped.is_set():
            for records in (await consumer.getmany(timeout_ms=1000, max_records=50)).values():
                await asyncio.sleep(len(records) * int(args.get("ms", 0)) / 1000)


def run_kafka_python(args, stopped):
    consumer = KafkaConsumer(args["topic"], bootstrap_servers=args["bootstrap.servers"], group_id=args["group.id"])
    while not stopped.is_set():
        for records in consumer.poll(timeout_ms=1000).values():
            if not os.path.isdir(args["dir"]):
                stopped.wait()  # a call with no timeout, whose answer never comes
            time.sleep(len(records) * int(args.get("ms", 0)) / 1000)
    consumer.close(autocommit=False)


def supervise(args, stopped):
    while not stopped.is_set():
        try:
            if args["program"] == "aiokafka":
                asyncio.run(run_aiokafka(args, stopped))
            else:
                run_kafka_python(args, stopped)
        except Exception:
            traceback.print_exc()
        stopped.wait(1)


instances = {}
for line in sys.stdin:
    command, name, *pairs = line.split()
    if command == "start":
        stopped = threading.Event()
        thread = threading.Thread(target=supervise, args=(dict(pair.split("=", 1) for pair in pairs), stopped))
        thread.start()
        instances[name] = stopped, thread
    else:
        stopped, thread = instances.pop(name)
        stopped.set()
        thread.join()
os._exit(0)

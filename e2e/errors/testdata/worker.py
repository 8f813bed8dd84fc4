"""Reads the topic that is named like its group, and starts again after an error, until standard input closes."""
import asyncio
import logging
import os
import socket
import ssl
import sys
import threading
import time

library, broker, group, fault, user, password, sink = sys.argv[1:]
logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(name)s %(message)s")
log = logging.getLogger("shop.worker")


def store(value):
    host, port = sink.split(":")
    socket.create_connection((host, int(port))).close()


def handle(record_value):
    while fault == "sink":
        try:
            return store(record_value)
        except OSError:
            log.exception("Cannot store %s, retrying", record_value)
            time.sleep(2)
    if fault == "memory":
        bytearray(1 << 50)


def settings():
    given = {"bootstrap_servers": broker, "group_id": group, "auto_offset_reset": "earliest", "enable_auto_commit": False}
    if user:
        given |= {"security_protocol": "SASL_PLAINTEXT", "sasl_mechanism": "PLAIN", "sasl_plain_username": user, "sasl_plain_password": password}
    if fault == "tls":
        given |= {"security_protocol": "SSL", "ssl_context": ssl.create_default_context()}
    if fault == "session":
        given |= {"session_timeout_ms": 2000, "heartbeat_interval_ms": 500}
    return given


def librdkafka():
    from confluent_kafka import Consumer
    consumer = Consumer({k.replace("sasl_plain", "sasl").replace("_", "."): v for k, v in settings().items() if k != "ssl_context"})
    consumer.subscribe([group])
    while True:
        if (record := consumer.poll(1)) and record.error():
            log.error("Consumer error: %s", record.error())
            time.sleep(2)
        elif record:
            handle(record.value())
            consumer.commit(record, asynchronous=False)


def kafka_python():
    from kafka import KafkaConsumer
    consumer = KafkaConsumer(group, **settings())
    try:
        for record in consumer:
            handle(record.value)
            consumer.commit()
    finally:
        consumer.close()


async def aiokafka():
    from aiokafka import AIOKafkaConsumer
    consumer = AIOKafkaConsumer(group, **settings())
    try:
        await consumer.start()
        async for record in consumer:
            await asyncio.to_thread(handle, record.value)
            await consumer.commit()
    finally:
        await consumer.stop()


threading.Thread(target=lambda: (sys.stdin.read(), os._exit(0)), daemon=True).start()
while True:
    try:
        {"librdkafka": librdkafka, "kafka-python": kafka_python, "aiokafka": lambda: asyncio.run(aiokafka())}[library]()
    except MemoryError:
        raise
    except Exception:
        log.exception("The consumer failed")
    time.sleep(5)

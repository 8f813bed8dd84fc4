"""Quix Streams and confluent-kafka, by the lines "start ID KEY=VALUE..." and "stop ID", until standard input closes.

Each instance is a process, so that it can be killed.
"""

import os
import signal
import sys
import threading
import time
import traceback

from confluent_kafka import Consumer, KafkaException
from quixstreams import Application

RESTART_SECONDS = 10
HOST = os.getpid()
handled = 0


def log(*words):
    os.write(1, (" ".join(map(str, (time.strftime("%T"), *words))) + "\n").encode())


def handle(name, args):
    global handled
    on_bad_node = name.endswith("/0") and "first-instance-ms" in args
    time.sleep(int(args["first-instance-ms"] if on_bad_node else args.get("ms", 0)) / 1000)
    handled += 1


def run_quix(name, args):
    app = Application(broker_address=args["bootstrap.servers"], consumer_group=args["group.id"], state_dir=args["dir"], loglevel="WARNING")
    app.dataframe(app.topic(args["topic"])).update(lambda value: handle(name, args))
    app.run()


def run_confluent(name, args):
    stopped = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopped.set())
    consumer = Consumer({key: value for key, value in args.items() if "." in key})
    consumer.subscribe([args["topic"]])
    flushed = time.monotonic()
    while not stopped.is_set():
        message = consumer.poll(1)
        if message is None:
            continue
        if message.error():
            raise KafkaException(message.error())
        handle(name, args)
        if "flush-seconds" in args and time.monotonic() - flushed > int(args["flush-seconds"]):
            consumer.commit(asynchronous=False)
            flushed = time.monotonic()
    consumer.close()


def watch(name, args):
    """Logs the count of records, and kills the instance when its time is up or the host has gone."""
    age = 0
    while os.getppid() == HOST and age != int(args.get("killed-after-seconds", -1)):
        time.sleep(1)
        age += 1
        if age % 30 == 0:
            log(name, "handled", handled)
    os.kill(os.getpid(), signal.SIGKILL)


def spawn(name, args):
    if pid := os.fork():
        return pid
    try:
        threading.Thread(target=watch, args=(name, args), daemon=True).start()
        {"quix": run_quix, "confluent": run_confluent}[args["program"]](name, args)
        os._exit(0)
    except BaseException:
        log(name, traceback.format_exc())
        os._exit(1)


def supervise(name, args, stopped):
    while not stopped.is_set():
        pid = spawn(name, args)
        while not (ended := os.waitpid(pid, os.WNOHANG))[0]:
            if stopped.wait(0.5):
                os.kill(pid, signal.SIGTERM)
                os.waitpid(pid, 0)
                return
        log(name, "ended with", os.waitstatus_to_exitcode(ended[1]))
        stopped.wait(RESTART_SECONDS)


instances = {}
for line in sys.stdin:
    command, name, *pairs = line.split()
    if command == "start":
        stopped = threading.Event()
        thread = threading.Thread(target=supervise, args=(name, dict(pair.split("=", 1) for pair in pairs), stopped))
        thread.start()
        instances[name] = stopped, thread
    else:
        stopped, thread = instances.pop(name)
        stopped.set()
        thread.join()
os._exit(0)

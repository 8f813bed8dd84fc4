"""One life of a scenario's member, on librdkafka. Member.java lists its properties.

member.batch stands for max.poll.records, which librdkafka does not have.
"""

import math
import random
import threading
import time
from collections.abc import Callable

from confluent_kafka import Consumer, KafkaException, Message, TopicPartition

POLL_SECONDS = 0.2

Partition = tuple[str, int]

sink_lock = threading.Lock()
# When each group's sink will have done all that it was given.
sink_free_at: dict[str, float] = {}


def now() -> float:
    return time.time() * 1000


class Stopped(Exception):
    """It was told to stop in the middle of its work."""


class Member:
    def __init__(self, config: dict[str, str], stop: threading.Event, report: Callable[[str], None]) -> None:
        self.config = config
        self.stop = stop
        self.report = report
        self.random = random.Random(int(config["member.seed"]))
        self.consumer = Consumer({key: value for key, value in config.items() if not key.startswith("member.")})
        self.processed: dict[Partition, int] = {}
        self.paused_until: dict[Partition, float] = {}
        self.committed_at = now()
        self.worked = False
        self.close_at = math.inf

    def run(self, should_run: Callable[[], bool]) -> None:
        try:
            self.consumer.subscribe(self.config["member.topics"].split(","), on_revoke=self.revoked, on_lost=self.lost)
            while should_run() and self.step():
                self.resume_due()
            self.commit()
        except Stopped:
            self.processed.clear()
        finally:
            self.consumer.close()

    def step(self) -> bool:
        """Polls once, and returns False if that ends its life."""
        if self.reached("member.hang.at"):
            if "member.hang.polls" not in self.config:
                self.sleep(None)
            self.consumer.pause(self.consumer.assignment())
        if self.reached("member.seek.at"):
            self.seek()
        batch = self.consumer.consume(int(self.config["member.batch"]), POLL_SECONDS)
        count = self.process([message for message in batch if not message.error()])
        if now() - self.committed_at >= self.number("member.commit.every.ms"):
            self.commit()
        self.worked |= count > 0
        if self.worked and count < self.number("member.batch") and "member.linger.ms" in self.config:
            self.close_at = min(self.close_at, now() + self.number("member.linger.ms"))
        return now() < self.close_at and not (self.worked and "member.one.batch" in self.config)

    def process(self, batch: list[Message]) -> int:
        count = 0
        for message in batch:
            partition = (message.topic(), message.partition())
            if partition in self.paused_until:
                continue
            poison = not message.value().endswith(b"}")
            if poison and "member.crashes" in self.config:
                self.work(count)
                self.report("crashed")
                self.sleep(None)  # until it is stopped, or its process is killed
            due = math.inf if poison else message.timestamp()[1] + self.number("member.delay.ms")
            if poison or ("member.delay.ms" in self.config and due > now()):
                self.hold(TopicPartition(*partition, message.offset()), due)
                continue
            self.processed[partition] = message.offset() + 1
            count += 1
            if "enable.auto.offset.store" in self.config:
                self.consumer.store_offsets(message)
        self.work(count)
        return count

    def work(self, count: int) -> None:
        # A log-normal factor has the mean and the deviation asked for, and is never negative.
        variance = math.log1p(self.number("member.noise") ** 2)
        ms = count * self.number("member.record.ms") * self.random.lognormvariate(-variance / 2, math.sqrt(variance))
        if self.reached("member.latency.at"):
            ms *= self.number("member.latency.factor")
        if "member.slow.one.in" in self.config:
            slow = sum(self.random.random() * self.number("member.slow.one.in") < 1 for _ in range(count))
            ms += slow * self.number("member.slow.ms")
        if count and "member.sink.rate" in self.config:
            group = self.config["group.id"]
            with sink_lock:
                sink_free_at[group] = max(now(), sink_free_at.get(group, 0)) + count * 1000 / self.number("member.sink.rate")
                ms = max(ms, sink_free_at[group] - now())
        self.sleep(ms / 1000)

    def sleep(self, seconds: float | None) -> None:
        if self.stop.wait(seconds):
            raise Stopped

    def hold(self, record: TopicPartition, until: float) -> None:
        self.consumer.pause([record])
        self.consumer.seek(record)
        self.paused_until[record.topic, record.partition] = until

    def resume_due(self) -> None:
        for partition in [p for p, until in self.paused_until.items() if until <= now()]:
            self.consumer.resume([TopicPartition(*partition)])
            del self.paused_until[partition]

    def seek(self) -> None:
        del self.config["member.seek.at"]
        partition = TopicPartition(self.config["member.seek.topic"], int(self.number("member.seek.partition")))
        if partition in self.consumer.assignment():
            start, end = self.consumer.get_watermark_offsets(partition)
            position = max(start, self.consumer.position([partition])[0].offset)
            partition.offset = min(end, position + int(self.number("member.seek.records")))
            self.consumer.seek(partition)

    def commit(self) -> None:
        if not self.processed or self.config["enable.auto.commit"] == "true":
            return
        offsets = [TopicPartition(*partition, offset) for partition, offset in self.processed.items()]
        try:
            self.consumer.commit(offsets=offsets, asynchronous=False)
        except KafkaException:
            pass  # it has lost the partitions, and their next owner reads the records again
        self.processed.clear()
        self.committed_at = now()

    def revoked(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        self.commit()
        self.lost(consumer, partitions)

    def lost(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        for p in partitions:
            self.processed.pop((p.topic, p.partition), None)
            if self.paused_until.pop((p.topic, p.partition), None):
                consumer.resume([p])  # in librdkafka a pause outlasts the assignment

    def reached(self, key: str) -> bool:
        return key in self.config and now() >= self.number(key)

    def number(self, key: str) -> float:
        return float(self.config.get(key, "0"))

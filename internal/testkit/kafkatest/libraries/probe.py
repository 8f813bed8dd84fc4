"""Constructs a consumer from each file, and prints its settings as "FILE KEY VALUE", split by tabs."""

import asyncio
import os
import runpy
import sys

from confluent_kafka import Consumer


def from_properties(path: str, bootstrap: str) -> dict[str, object]:
    with open(path, encoding="utf-8") as file:
        config = dict(line.strip().split("=", 1) for line in file if "=" in line and not line.startswith("#"))
    Consumer(config | {"bootstrap.servers": bootstrap})
    return dict(config)


async def main() -> None:  # aiokafka needs a running loop
    bootstrap = os.environ["BOOTSTRAP"]
    for path in sys.argv[1:]:
        try:
            settings = runpy.run_path(path)["consumer"](bootstrap) if path.endswith(".py") else from_properties(path, bootstrap)
        except Exception as error:
            settings = {"error": repr(error)}
        for key, value in settings.items():
            print(path, key, value, sep="\t", flush=True)
    os._exit(0)


asyncio.run(main())

"""Reads Waybill's topics from start to end, and checks each message against its JSON Schema."""

import json
import os
from pathlib import Path

from confluent_kafka import Consumer, KafkaError, KafkaException
from jsonschema import validate

prefix = os.environ.get("KAFKA_TOPIC_PREFIX", "")
topics = [prefix + name for name in ("order-events", "fleet-events", "catalog-events")]
consumer = Consumer({
    "bootstrap.servers": os.environ["KAFKA_BROKERS"],
    "group.id": prefix + "example",
    "auto.offset.reset": "earliest",
    "enable.auto.commit": False,
    "enable.partition.eof": True,
})
consumer.subscribe(topics)
known = consumer.list_topics(timeout=10).topics
unread = {(topic, partition) for topic in topics for partition in known[topic].partitions}
envelope = json.loads(Path("schema/envelope.json").read_text("utf-8"))

while unread:
    message = consumer.poll()
    if not message.error():
        event = json.loads(message.value())
        name = event["type"].removeprefix("waybill.")
        schema = Path(f"schema/events/{name}.{event['revision']}.json").read_text("utf-8")
        validate(event, envelope)
        validate(event["data"], json.loads(schema))
        print(event["logposition"], name)
    elif message.error().code() == KafkaError._PARTITION_EOF:
        unread.discard((message.topic(), message.partition()))
    else:
        raise KafkaException(message.error())
consumer.close()

import sys

import redis

r = redis.Redis.from_url(sys.argv[1], client_name="lab")
r.set("k", b"\x00\xff")
assert r.get("k") == b"\x00\xff"
assert r.pipeline().incr("n").hset("h", "f", "v").hgetall("h").execute() == [1, 1, {b"f": b"v"}]
assert r.info()["db0"]["keys"] == 3

news = r.pubsub()
news.subscribe("news")
messages = news.listen()
assert next(messages)["type"] == "subscribe"
r.publish("news", "hello")
assert next(messages)["channel"] == b"news"

try:
    r.flushall()
except redis.ResponseError as error:
    print(error)
print("keys:", r.dbsize())

import sys

import pymongo

client = pymongo.MongoClient(sys.argv[1], maxPoolSize=1)
db = client.get_default_database()
db.books.insert_many({"_id": i} for i in range(300))
db.books.with_options(write_concern=pymongo.WriteConcern(w=0)).insert_one({"_id": 300})
try:
    db.command("serverStatus")
    sys.exit("serverStatus was answered")
except pymongo.errors.OperationFailure as refusal:
    assert str(refusal).startswith("Sneaky!"), refusal
assert db.books.update_many({}, {"$set": {"read": True}}).modified_count == 301
with client.start_session() as session:
    assert len(list(db.books.find(session=session))) == 301
assert db.list_collection_names() == ["books"]
client.close()
print("done")

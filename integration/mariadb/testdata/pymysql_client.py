import sys

import pymysql
import sqlalchemy

url = sqlalchemy.engine.make_url(sys.argv[1]).set(drivername="mysql+pymysql")
with pymysql.connect(host=url.host, port=url.port, user=url.username, password=url.password) as db:
    cursor = db.cursor()
    cursor.execute("CREATE TABLE notes (id INT AUTO_INCREMENT PRIMARY KEY, body TEXT)")
    cursor.executemany("INSERT INTO notes (body) VALUES (%s)", ["it's a GRANT", "é"])
    try:
        cursor.execute("SELECT LOAD_FILE('x')")
    except pymysql.MySQLError as error:
        print(error.args)
    db.commit()

engine = sqlalchemy.create_engine(url)
notes = sqlalchemy.Table("notes", sqlalchemy.MetaData(), autoload_with=engine)
with engine.begin() as db:
    db.execute(notes.insert().values(body="third"))
    print("|".join(row.body for row in db.execute(notes.select())))

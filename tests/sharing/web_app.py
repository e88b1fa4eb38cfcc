"""A Flask app that opens its store at import, as most do."""

import os

import widerow
from flask import Flask

app = Flask(__name__)
table = widerow.connect(os.environ["STORE"]).table("t")


@app.post("/")
def visit():
    return {"visits": table.counter_inc("n", "f:n"), "worker": os.getpid()}

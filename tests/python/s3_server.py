"""moto's S3 server on loopback, which notes what it sends. Nothing looks for real keys."""

import itertools
import logging
import os
import threading

import s3fs
from moto.server import create_backend_app
from werkzeug.serving import make_server


class S3Server:
    def __init__(self, patch):
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_CONFIG_FILE", os.devnull)
        patch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
        patch.setenv("no_proxy", "127.0.0.1")
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._moto = create_backend_app("s3")
        self._server = make_server("127.0.0.1", 0, self._answer, threaded=True)
        self._numbers = itertools.count()
        self._sent = {}
        endpoint = f"http://127.0.0.1:{self._server.server_port}"
        self.options = {"key": "dummy", "secret": "dummy", "endpoint_url": endpoint}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()

    def make_bucket(self, name=None):
        bucket = Bucket(name or f"bucket{next(self._numbers)}", self.options)
        self._sent[bucket.name] = bucket.sent
        return bucket

    def _answer(self, request, start_response):
        body = b"".join(self._moto(request, start_response))
        if request["REQUEST_METHOD"] == "GET" and not request["QUERY_STRING"]:
            self._sent[request["PATH_INFO"].split("/")[1]].append(len(body))
        return [body]


class Bucket:
    """`options` are the `storage_options`, and `sent` has the size of each download."""

    def __init__(self, name, options):
        self.name, self.url, self.options, self.sent = name, f"s3://{name}", options, []
        # Not the instance that the product gets, whose listings a write must leave stale.
        self.fs = s3fs.S3FileSystem(**options, skip_instance_cache=True)
        self.fs.call_s3("create_bucket", Bucket=name)

    def put(self, key, data):
        """Returns the URL."""
        self.fs.call_s3("put_object", Bucket=self.name, Key=key, Body=data)
        return f"{self.url}/{key}"

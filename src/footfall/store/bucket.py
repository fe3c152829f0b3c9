"""A store's files under a prefix of an S3 bucket."""

import os
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import md5, sha256
from mimetypes import guess_type
from typing import Any

import boto3
import botocore.session
from botocore import exceptions
from botocore.config import Config

from footfall.errors import SettingsError
from footfall.store.backend import Blob, Entry, StoreError, TooLargeError
from footfall.store.s3_errors import diagnosis, status

READ_SECONDS = 60
LOST_RACE = (409, 412)
PROBE = ".probe"
PROBE_ROUNDS = 3  # a right condition can lose to another run's probe


class Bucket:
    def __init__(self, address: str, single_writer: bool = False) -> None:
        self.name, _, prefix = address.removeprefix("s3://").partition("/")
        self.prefix = prefix.rstrip("/") + "/" if prefix.strip("/") else ""
        self.single_writer = single_writer
        self._quote = '"'  # around the tag in If-Match; Ceph and DigitalOcean want none, which `prepare` finds out
        config = Config(
            connect_timeout=10,
            read_timeout=READ_SECONDS,
            retries={"mode": "standard"},
            # Several S3-compatible servers refuse uploads that carry the newer checksums.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        with self._translating_errors("open", ""):
            session = botocore.session.get_session()
            if os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() != "false":
                # Left alone, boto3 calls a cloud metadata address whenever it finds no keys.
                session.get_component("credential_provider").remove("iam-role")
            try:
                self.client = boto3.Session(botocore_session=session).client("s3", config=config)
            except ValueError:
                raise SettingsError("AWS_ENDPOINT_URL or the region is malformed. Write https://host:port.") from None

    def address(self, key: str = "") -> str:
        return f"s3://{self.name}/{self.prefix}{key}"

    def get(self, key: str, limit: int | None = None) -> Blob | None:
        with self._translating_errors("read", key):
            try:
                reply = self.client.get_object(Bucket=self.name, Key=self.prefix + key)
            except self.client.exceptions.NoSuchKey:
                return None
            with reply["Body"]:
                if limit is not None and reply["ContentLength"] > limit:
                    raise TooLargeError(key, limit)
                return Blob(reply["Body"].read(), reply["ETag"].strip('"'))

    def recorded_hash(self, key: str) -> str | None:
        # Not HEAD, whose errors do not say their cause, and which succeeds on an archived object.
        with self._translating_errors("read", key):
            try:
                reply = self.client.get_object(Bucket=self.name, Key=self.prefix + key, Range="bytes=0-0")
            except exceptions.ClientError as error:
                if status(error) in (404, 416):  # missing, or empty
                    return None
                raise
            with reply["Body"]:
                reply["Body"].read(1)
            return reply["Metadata"].get("sha256")

    def put(self, key: str, data: bytes) -> None:
        with self._translating_errors("write", key):
            self._put(key, data)

    def swap(self, key: str, data: bytes, tag: str | None) -> bool:
        with self._translating_errors("write", key):
            if not self.single_writer:
                return self._put_if(key, data, tag)
            present = self.get(key)
            if unchanged := (present and present.tag) == tag:
                self._put(key, data)
            return unchanged

    def delete(self, key: str) -> None:
        with self._translating_errors("delete", key):
            self.client.delete_object(Bucket=self.name, Key=self.prefix + key)

    def entries(self) -> list[Entry]:
        with self._translating_errors("list", ""):
            pages = self.client.get_paginator("list_objects_v2").paginate(
                Bucket=self.name, Prefix=self.prefix, Delimiter="/"
            )
            return [
                Entry(
                    item["Key"].removeprefix(self.prefix),
                    item["Size"],
                    item["LastModified"].timestamp(),
                    whole=True,
                    tag=item.get("ETag"),
                )
                for page in pages
                for item in page.get("Contents", [])
            ]

    def prepare(self) -> None:
        self.put(PROBE, b"")
        if not self.single_writer and not self._honours_conditions():
            raise SettingsError(
                f"The server of {self.address()} has no conditional writes, so two runs at once could lose figures. "
                "If runs never overlap, set single_writer = true."
            )

    def _honours_conditions(self) -> bool:
        """Find a way of writing the tag under which a right condition succeeds, and see that wrong ones fail."""
        for quote in ('"', "") * PROBE_ROUNDS:
            self._quote, present = quote, self.get(PROBE)
            if self._probe(present.tag if present else None):
                return self._probe(None) is False and self._probe("0" * 32) is False
        return False

    def _probe(self, tag: str | None) -> bool | None:
        """Whether a write on this condition was made. None if the server rejects the condition itself."""
        with self._translating_errors("write", PROBE):
            try:
                return self._put_if(PROBE, b"", tag)
            except exceptions.ClientError as error:
                kind, _ = diagnosis(error, self.name) or (None, "")
                if status(error) == 501 or (status(error) == 400 and kind is StoreError):
                    return None
                raise

    def _put_if(self, key: str, data: bytes, tag: str | None) -> bool:
        # MinIO writes on IfMatch to a key that does not exist, so the first write has its own condition.
        condition = {"IfMatch": f"{self._quote}{tag}{self._quote}"} if tag else {"IfNoneMatch": "*"}
        try:
            self._put(key, data, **condition)
        except exceptions.ClientError as error:
            if status(error) in LOST_RACE:
                return False
            raise
        return True

    def _put(self, key: str, data: bytes, **headers: Any) -> None:
        headers["ContentType"] = guess_type(key)[0] or "application/octet-stream"
        headers["Metadata"] = {"sha256": sha256(data).hexdigest()}
        if not self.name.endswith("--x-s3"):  # Object Lock demands it, and only Amazon's directory buckets refuse it
            headers["ContentMD5"] = b64encode(md5(data, usedforsecurity=False).digest()).decode()
        self.client.put_object(Bucket=self.name, Key=self.prefix + key, Body=data, **headers)

    @contextmanager
    def _translating_errors(self, verb: str, key: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not (found := diagnosis(error, self.name)):
                raise
            kind, reason = found
            raise kind(f"Could not {verb} {self.address(key)}: {reason}") from None

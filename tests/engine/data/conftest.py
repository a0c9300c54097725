import pytest

from poisscal_engine.data import Source, read


@pytest.fixture
def reading():
    """Call it with a file's text or bytes, and any reading options."""

    def call(content, **options):
        return read(
            Source("data.csv", content if isinstance(content, bytes) else content.encode()).with_options(**options)
        )

    return call

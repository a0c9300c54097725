"""Results as JSON."""

import msgspec

from poisscal_engine.spec import plain


def encode_json(results: object) -> bytes:
    """Indented UTF-8 at full precision. NaN and infinities become null."""
    return msgspec.json.format(msgspec.json.encode(results, enc_hook=plain), indent=2) + b"\n"

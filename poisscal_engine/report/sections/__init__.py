"""The wording of every result: each module turns one kind of result into document sections."""

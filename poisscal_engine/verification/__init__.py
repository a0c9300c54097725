"""Verification of a fit against R's geepack."""

from poisscal_engine.verification.verifying import estimate_seconds, suggested_sample, verify
from r_crosscheck import Verdict, Verification, find_r, warm_up

__all__ = ["Verdict", "Verification", "estimate_seconds", "find_r", "suggested_sample", "verify", "warm_up"]

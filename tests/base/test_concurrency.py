import asyncio

import pytest

from studio.base.concurrency import together


async def test_results_keep_their_order_and_an_error_is_raised():
    assert await together(asyncio.sleep(0.01, "a"), asyncio.sleep(0, "b")) == ["a", "b"]
    with pytest.raises(ValueError, match="nine"):
        await together(asyncio.sleep(0), asyncio.to_thread(int, "nine"))


async def test_canceled_work_has_cleaned_up_before_its_caller_ends():
    begun, cleaned = asyncio.Event(), []

    async def probe():
        try:
            begun.set()
            await asyncio.Event().wait()
        finally:
            cleaned.append(await asyncio.sleep(0.01, "probe"))

    caller = asyncio.create_task(together(asyncio.Event().wait(), probe()))
    await begun.wait()
    caller.cancel()
    await asyncio.wait([caller])
    assert (caller.cancelled(), cleaned) == (True, ["probe"])

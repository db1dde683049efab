"""The cards that wait for an answer."""

from studio.base.records.questions import Choice
from studio.rpc.client import RpcClient
from studio.rpc.methods.params import Name, SessionParams
from studio.rpc.protocol import Params


class AnswerParams(Params, frozen=True):
    session: Name
    card: Name
    choice: Choice
    extras: tuple[str, ...] = ()
    text: str = ""


class ApprovalMethods:
    def __init__(self, client: RpcClient) -> None:
        self._client = client

    async def open_cards(self, params: SessionParams) -> object:
        cards = self._client.chat(params.session).approvals.open_cards()
        return {"approvals": [{"id": card, "question": asked} for card, asked in cards.items()]}

    async def answer(self, params: AnswerParams) -> object:
        approvals = self._client.chat(params.session).approvals
        approvals.answer(params.card, params.choice, params.extras, params.text)
        return {}

"""Every method by name. These names are a promise: add to them, and never change one."""

from studio.rpc.client import RpcClient
from studio.rpc.methods.about import AboutMethods
from studio.rpc.methods.approvals import ApprovalMethods
from studio.rpc.methods.checkpoints import CheckpointMethods
from studio.rpc.methods.checks import CheckMethods
from studio.rpc.methods.knowledge import KnowledgeMethods
from studio.rpc.methods.plan import PlanMethods
from studio.rpc.methods.sessions import SessionMethods
from studio.rpc.methods.turns import TurnMethods
from studio.rpc.protocol import Method


def methods_for(client: RpcClient) -> dict[str, Method]:
    methods: dict[str, Method] = {}
    about, sessions, turns = (
        AboutMethods(client, methods.keys()),
        SessionMethods(client),
        TurnMethods(client),
    )
    approvals, checkpoints, knowledge = (
        ApprovalMethods(client),
        CheckpointMethods(client),
        KnowledgeMethods(client),
    )
    plan = PlanMethods(client)
    methods |= {
        "initialize": about.initialize,
        "capabilities/get": about.capabilities,
        "models/list": about.models,
        "profiles/list": about.profiles,
        "tools/list": about.tools,
        "sessions/create": sessions.create,
        "sessions/resume": sessions.resume,
        "sessions/list": sessions.list_for_game,
        "sessions/get": sessions.get,
        "sessions/rename": sessions.rename,
        "sessions/set_model": sessions.set_model,
        "sessions/set_profile": sessions.set_profile,
        "sessions/set_cap": sessions.set_cap,
        "sessions/usage": sessions.usage,
        "sessions/clone": sessions.clone,
        "sessions/fork": sessions.fork,
        "sessions/export": sessions.export,
        "sessions/delete": sessions.delete,
        "sessions/restore": sessions.restore,
        "sessions/events": sessions.events,
        "turns/start": turns.start,
        "turns/review": turns.review,
        "turns/improve": turns.improve,
        "turns/continue": turns.continue_turn,
        "turns/cancel": turns.cancel,
        "turns/list": turns.list_for_session,
        "turns/edit": turns.edit,
        "turns/send_now": turns.send_now,
        "approvals/list": approvals.open_cards,
        "approvals/answer": approvals.answer,
        "checkpoints/list": checkpoints.list_for_game,
        "checkpoints/save": checkpoints.save,
        "checkpoints/rewind": checkpoints.rewind,
        "checks/run": CheckMethods(client).run,
        "plan/get": plan.get,
        "plan/add": plan.add,
        "plan/edit": plan.edit,
        "plan/set_ask_first": plan.set_ask_first,
        "memory/get": knowledge.memory,
        "memory/set": knowledge.set_memory,
        "skills/list": knowledge.skills,
        "skills/draft": knowledge.draft_skill,
        "skills/save": knowledge.save_skill,
        "commands/list": knowledge.commands,
    }
    return methods

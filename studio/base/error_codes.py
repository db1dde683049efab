"""Every code that names the cause of a StudioError. mypy refuses any other.

Programs read these in events, in JSON output and over RPC. Add to them, and never respell one.
"""

from typing import Literal

# fmt: off
# A model did not answer.
ModelErrorCode = Literal[
    "wrong_key", "not_allowed", "no_credit", "rate_limit", "server_down", "wrong_address",
    "no_tools", "no_pictures", "unknown_model", "too_long", "bad_request", "bad_reply",
    "refused",
]
# Choosing a model, and keeping its key.
_Connecting = Literal[
    "bad_address", "bad_key", "keyring_locked", "no_keyring", "no_model", "wrong_provider",
]
# An agent could not start, or could not finish its turn.
_Agent = Literal[
    "agent_crashed", "agent_failed", "agent_home", "agent_hung", "agent_misbehaved",
    "agent_over_limit",
    "agent_missing", "agent_out_of_quota", "agent_signed_out", "agent_too_old", "bad_agents",
    "bad_mcp", "cannot_honour", "cut_off", "harness_failed", "mcp_failed", "printed_code",
    "no_work", "repeating", "sign_in_failed", "silent", "step_limit", "unknown_agent",
]
# Chats, their messages and their cards.
_Chat = Literal[
    "attachment_too_big", "bad_answer", "bad_attachment", "bad_command", "bad_fork", "bad_identity",
    "bad_limit", "bad_name", "bad_picture", "bad_review", "busy", "declined", "empty", "empty_chat",
    "message_too_long", "no_session", "not_in_chat", "not_run", "not_waiting", "pinned",
    "nothing_to_continue", "queue_full", "spending_cap",
]
# Rules, profiles, secrets, guardrails and hooks.
_Safety = Literal[
    "bad_guardrails", "bad_hooks", "bad_profile", "bad_rules", "bad_secret", "bad_site",
    "cannot_widen", "forbidden", "no_profile", "not_open", "not_put_back", "rules_changed",
    "sandbox_failed", "script_failed", "secret_left", "secret_missing", "withheld",
]
# Notes, skills and slash commands.
_Knowledge = Literal[
    "bad_draft", "bad_memory", "bad_skill", "command_exists", "memory_changed", "no_command",
    "no_skill", "skill_exists",
]
# The library, and a game's files.
_Game = Literal[
    "bad_folder", "folder_exists", "games_folder_unusable", "no_copy", "no_folder", "no_game",
    "no_starter", "not_a_folder", "not_saved", "not_text", "too_big", "too_much",
]
# A game's plan.
_Plan = Literal["bad_plan", "no_feature"]

# Checkpoints and rewinds.
_Checkpoint = Literal[
    "ambiguous_checkpoint", "checkpoints_damaged", "checkpoints_unusable", "no_checkpoint",
    "rewind_incomplete", "rewind_unfinished",
]
# Installing a game's packages.
_Packages = Literal[
    "bad_lock", "bad_manifest", "bad_package_name", "install_failed", "lock_outdated",
    "no_manifest", "no_such_package", "node_missing", "node_too_old", "not_cached", "not_installed",
    "outside_workspace", "packages_missing", "plan_outdated", "registry_unreachable",
    "site_blocked", "site_not_allowed", "too_many_sites",
]
# Starting, playing and exporting a game.
_Play = Literal[
    "bad_checks", "bad_moves", "bad_size", "build_failed", "no_check",
    "no_build", "no_page", "not_one_file", "not_started", "not_written",
    "other_engine", "page_left_out", "playtest_failed", "preview_already_open", "saves_unwritable",
    "server_failed", "server_pageless",
]
# A Godot project.
_Godot = Literal[
    "godot_failed", "godot_missing", "godot_screen_missing", "godot_templates_missing",
    "godot_too_old", "import_failed", "no_main_scene",
]
# Sharing a game.
_Share = Literal[
    "bad_target", "butler_missing", "connection_lost", "files_changed", "host_limit",
    "host_refused", "no_network", "no_token", "page_missing", "wrong_token",
]
# The studio's own data, and mending this computer.
_Computer = Literal[
    "data_damaged", "data_mended", "data_too_new", "disk_full", "download_failed", "fix_declined",
    "fix_failed", "not_answering", "ollama_start_failed", "ollama_too_old", "settings_damaged",
    "storage_failed",
]
# The RPC connection.
_Rpc = Literal[
    "already_initialized", "bad_protocol", "closing", "line_too_long",
]

ErrorCode = Literal[
    "error",  # No program needs to tell this failure from another.
    ModelErrorCode, _Connecting, _Agent, _Chat, _Safety, _Knowledge, _Game, _Checkpoint, _Packages,
    _Plan, _Play, _Godot, _Share, _Computer, _Rpc,
]
# fmt: on

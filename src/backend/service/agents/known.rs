//! The agents that we know by name, and what each needs beyond the protocol.

use std::path::Path;

pub(super) struct Known {
    pub name: &'static str,
    pub command: &'static str,
    /// The program that people use in a terminal. It differs where an adapter speaks ACP for it.
    pub own_program: &'static str,
    pub install: &'static str,
    pub sign_in: &'static str,
    pub quirks: Quirks,
}

#[derive(Clone, Copy)]
pub(super) struct Quirks {
    /// It may pass over the tools without a word. This is the remedy.
    pub skips_tools: Option<&'static str>,
    /// Only a new process sees a change to the tools.
    pub keeps_first_tools: bool,
    /// Older versions drop their own extensions when they are given any MCP server.
    pub drops_extensions: bool,
    /// `$name` anywhere in a prompt asks for that skill.
    pub takes_skills: bool,
}

pub(super) const NO_QUIRKS: Quirks = Quirks {
    skips_tools: None,
    keeps_first_tools: false,
    drops_extensions: false,
    takes_skills: false,
};

/// What agents read only as they start: in the project's folder, in those above it, and at home.
pub(super) const READ_AT_START: [&str; 14] = [
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "GEMINI.md",
    ".mcp.json",
    "opencode.json",
    ".claude/CLAUDE.md",
    ".claude/rules",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex/AGENTS.md",
    ".gemini/GEMINI.md",
    ".config/opencode/AGENTS.md",
];

pub(super) const KNOWN: [Known; 6] = [
    Known {
        name: "OpenCode",
        command: "opencode acp",
        own_program: "opencode",
        install: "npm install -g @opencode/cli",
        sign_in: "opencode auth login",
        quirks: NO_QUIRKS,
    },
    Known {
        name: "pi",
        command: "pi-acp",
        own_program: "pi",
        install: "npm install -g @earendil-works/pi-coding-agent pi-acp",
        sign_in: "pi-acp --terminal-login",
        quirks: Quirks {
            skips_tools: Some(
                r#"Put this in ~/.pi/agent/mcp.json: {"mcpServers": {"quick_actions": {"command": "quick-actions", "args": ["mcp"], "exposure": "direct"}}}"#,
            ),
            ..NO_QUIRKS
        },
    },
    Known {
        name: "Claude Code",
        command: "claude-agent-acp",
        own_program: "claude",
        install: "npm install -g @agentclientprotocol/claude-agent-acp",
        sign_in: "claude-agent-acp --cli auth login",
        quirks: NO_QUIRKS,
    },
    Known {
        name: "Codex",
        command: "codex-acp",
        own_program: "codex",
        install: "npm install -g @agentclientprotocol/codex-acp",
        sign_in: "codex-acp login",
        quirks: Quirks {
            keeps_first_tools: true,
            takes_skills: true,
            ..NO_QUIRKS
        },
    },
    Known {
        name: "Gemini CLI",
        command: "gemini --acp",
        own_program: "gemini",
        install: "npm install -g @google/gemini-cli",
        sign_in: "gemini",
        quirks: Quirks {
            skips_tools: Some(
                "Gemini CLI takes them only in a folder that it trusts. Run `gemini` in the project's folder, and choose to trust it.",
            ),
            ..NO_QUIRKS
        },
    },
    Known {
        name: "goose",
        command: "goose acp",
        own_program: "goose",
        install: "brew install block-goose-cli",
        sign_in: "goose configure",
        quirks: Quirks {
            keeps_first_tools: true,
            drops_extensions: true,
            ..NO_QUIRKS
        },
    },
];

impl Known {
    /// By its program or its package, anywhere in a command's words.
    pub fn among(words: &[String]) -> Option<&'static Self> {
        let is_named = |known: &&Self| {
            words.iter().any(|word| {
                let name = Path::new(word)
                    .file_name()
                    .and_then(|name| name.to_str()?.split('@').next());
                name.map(|name| name.trim_end_matches("-cli")) == Some(known.program())
            })
        };
        KNOWN.iter().find(is_named)
    }

    pub fn program(&self) -> &'static str {
        self.command.split(' ').next().unwrap_or_default()
    }
}

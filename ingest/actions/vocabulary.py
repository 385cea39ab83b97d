"""The names that agents give to their tools and arguments. Tools are in lower case, without `_` and `-`."""

from ingest.actions.act import Action
from ingest.actions.shapes import names

SHELL_TOOLS = names("""
    bash sh shell shellcommand localshell localshellcall execcommand runshellcommand executebash terminal
    powershell run runcommand executecommand runterminalcmd runterminalcommand runinterminal bashcommand
    container.exec cmd runbash runshell executeshell unifiedexec exec execute
""")
CODE_TOOLS = names("""
    executeipythoncell runipython ipython python pythoninterpreter runpython codeinterpreter executecode
    codeexecution runcode
""")
# One tool that views or edits, by its `command`.
EDITOR_TOOLS = names("strreplaceeditor strreplacebasededittool fileeditor texteditor")
# They type into a running process, and with nothing to type they ask how it is doing.
INPUT_TOOLS = names("writestdin writebash writepowershell")

_TOOLS = {
    Action.READ: """read readfile view viewfile openfile readmanyfiles notebookread viewimage readtextfile
        open goto scrollup scrolldown filemap""",
    Action.SEARCH: """grep rg glob ls list listdir listdirectory listfiles find findfile searchdir searchfile
        searchfiles grepsearch grepfiles searchfilecontent codebasesearch filesearch semanticsearch
        grepcodebase filefind findfiles finddefinition listfilestree searchcode""",
    Action.EDIT: """edit multiedit write notebookedit writefile editfile createfile create replace strreplace
        applypatch patch insert append writetofile replaceinfile applydiff searchreplace deletefile
        replacestringinfile""",
    Action.FETCH: """webfetch websearch websearchcall googlewebsearch fetch fetchurl browse browser visitpage
        visitwebpage searchweb googlesearch duckduckgosearch tavilysearch tavilyextract""",
    Action.DELEGATE: "task agent delegate delegatetoagent spawnagent subagent invokeagent",
    Action.PLAN: """todowrite todoread taskcreate taskupdate tasklist taskget toolsearch toolsearchcall
        updateplan writetodos updatetopic reportintent tasktracker tasktracking think enterplanmode
        updatetodolist managetodolist updatetodo sequentialthinking""",
    Action.POLL: """bashoutput taskoutput agentoutput readbash readpowershell readagent waitagent wait
        schedulewakeup commandstatus getterminaloutput""",
    Action.WAIT: "sleep",
    Action.ASK: "askuserquestion askuser question requestuserinput askfollowupquestion exitplanmode",
}
ACTIONS = {name: action for action, text in _TOOLS.items() for name in text.split()}

# SWE-agent's commands are lines of text. These cannot be taken for a shell's, whatever the tool is called.
TEXT_COMMANDS = names("str_replace_editor find_file search_dir search_file scroll_up scroll_down goto submit")

COMMAND = ("command", "cmd", "keystrokes", "commands", "script", "input", "action")
FOLDER = ("workdir", "cwd", "dir_path", "directory", "working_directory")
PATH = (
    *("file_path", "path", "filePath", "absolute_path", "notebook_path", "target_file", "filename", "file"),
    *("file_name", "dir_path", "dir", "directory"),
)
# Beside a path, they make an edit of a tool that has a name of its own.
NEW_TEXT = ("new_str", "new_string", "newText", "new_content", "file_text", "content", "replacement", "diff")
SUBJECT = (
    *(
        "pattern",
        "query",
        "url",
        "search_term",
        "symbol",
        "objective",
        "skill",
        "description",
        "task_id",
        "bash_id",
        "shellId",
    ),
    *("session_id", "cell_id", "agent_id", "question", "subject", "prompt", "message"),
)
# For the agent's interface or its patience: they do not change what is asked.
INCIDENTAL = names("""
    timeout timeout_ms yield_time_ms max_output_tokens justification explanation security_risk summary thought
    instruction initial_wait block delay kind
""")
LIMITS = names("""
    limit head_limit max_results maxResults max_count num_results numResults top_k max_lines max_tokens
    max_length max_chars -A -B -C context per_page perPage page_size pageSize max_rows max_items topK
""")
PAUSE_SECONDS = ("delaySeconds", "delay", "seconds", "duration", "time")
PAUSE_MILLISECONDS = ("yield_time_ms", "timeout_ms", "duration_ms", "ms")

package redact

import (
	"regexp"
	"strings"
)

// This file is the list of what is kept. Whatever is not on it goes.

// rule says what becomes of a field's strings. Its numbers become 0, its booleans are kept, and an
// object or array in it is held to the list in turn.
type rule int

const (
	unlisted rule = iota
	asText        // "text 1"
	asCount       // as a text, but a number is kept
	asID          // "id1", or a numbered uuid
	asOwnID       // as an id, but one that the translator makes is kept
	asWord        // itself if it is one of the protocol's, and else "name1"
	asName        // itself if it is a built-in tool or command, and else "name1"
	asModel
	asVersion
	asTime
	asZone
	asPrompt   // text, but a slash command stays one
	asDiffLine // text, after the mark that it begins with
	asWording  // text, unless the library acts on its wording
	// asPayload is for what a tool or a host defines: only toolFields are kept.
	asPayload
	// byModel and byWindow are for objects whose keys are names.
	byModel
	byWindow
)

func listOf(byRule map[rule]string) map[string]rule {
	list := map[string]rule{}
	for r, keys := range byRule {
		for key := range strings.FieldsSeq(keys) {
			list[key] = r
		}
	}
	return list
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// lineFields are those of the lines that the CLI prints and reads.
var lineFields = listOf(map[rule]string{
	asText: `params event delta content_block abandoned_blocks thinking partial_json request response usage is_error
		is_api_error_message api_error_params aborted origin prompt_ending deferred_tool_use permission_denials isReplay isSynthetic
		shouldQuery client_composed tool_result_meta input_changed from to cwd mcp_servers rate_limit_info isUsingOverage overageInUse
		usage_limit compact_metadata preserved_messages prevent_continuation prompt_submit_outcome prompt_kept is_backgrounded
		skip_transcript ambient patch failure workflow_name workflow_progress title url decision_reason api_refusal_explanation
		permission_suggestions updatedPermissions rules ruleContent directories interrupt hookSpecificOutput permission_decision transcript_partial transcript_summary
		suppress_always_allow_rule requires_user_interaction default_to_no iterations`,
	asID: `uuid uuids id session_id threadId providerThreadId parent_tool_use_id tool_use_id agent_id task_id run_id request_id
		command_uuid message_uuid user_message_uuid user_message_uuids api_message_id supersedes retracted_message_uuids cancelled
		callback_id output_file transcript_forked_from`,
	asWord: `type subtype method jsonrpc role state status stop_reason terminal_reason startup_failure_reason api_error api_error_code
		api_error_type error_code kind level trigger reason priority permissionMode mode behavior destination permissionDecision
		media_type task_type compact_result rateLimitType overageStatus overageDisabledReason hook_event_name capabilities
		decision source non_execution_kind write_kind`,
	asName:    `name tool_name toolName last_tool_name server_name tools skills slash_commands commands`,
	asModel:   `model original_model fallback_model`,
	asVersion: `claude_code_version`,
	asPrompt:  `description`,
	asWording: `message content text result errors error summary compact_error details transcript_cause`,
	asPayload: `input tool_input updatedInput tool_use_result structured_output`,
	byModel:   `modelUsage model_usage_since_last_result`,
	byWindow:  `unifiedWindows`,
	asCount: `from_block_index index input_tokens output_tokens cache_read_input_tokens cache_creation_input_tokens total_tokens tool_uses
		duration_ms duration_api_ms inputTokens outputTokens cacheReadInputTokens cacheCreationInputTokens contextWindow costUSD
		total_cost_usd total_cost totalCostUSD num_turns result_index api_error_status return_code resetsAt utilization overageResetsAt
		resets_at attempt max_retries retry_delay_ms error_status pre_tokens post_tokens phaseIndex`,
	asOwnID: `turns restored`,
})

// toolFields are the keys of the built-in tools' inputs and results.
var toolFields = listOf(map[rule]string{
	asText: `command description timeout run_in_background file_path notebook_path path content offset limit old_string new_string
		replace_all edits new_source old_source originalFile pattern glob query url prompt plan questions question header multiSelect
		options label todos activeForm subject task tasks success stdout stderr interrupted returnCodeInterpretation isAsync results
		title text structuredPatch totalTokens`,
	asCount:    `oldStart oldLines newStart newLines`,
	asDiffLine: `lines`,
	asID:       `id taskId task_id tool_use_id agentId backgroundTaskId outputFile`,
	asWord:     `type status edit_mode`,
	asName:     `subagent_type skill`,
})

// eventFields are those of events.
var eventFields = listOf(map[rule]string{
	asText: `text cwd catalog servers attachments verbatim withdrawn undelivered local item message excerpt usage partial error reset_clock
		will_retry duplicate overage in_use fallback description command path edits old new all query url prompt output plan links title
		questions options descriptions multiple header input_changed steps summary step paused output_file ambient workflow phases
		suggestions rules pattern directories warning only_once default_no context_only may_hold hunks old_unknown denied`,
	asDiffLine: `lines`,
	asID:       `task task_id running_tasks call_id message_uuid checkpoint replaces request session_id forked_from`,
	asWord:     `type kind subtype status initiator category code source outcome reason media_type permission_mode mode behavior destination priority`,
	asName:     `name tool tools last_tool server agent skills commands`,
	asModel:    `model from to`,
	asVersion:  `provider_version`,
	asTime:     `at resets_at`,
	asZone:     `zone`,
	asPayload:  `structured_output raw response`,
	byModel:    `models`,
	byWindow:   `windows`,
	asCount: `seq size line input_tokens output_tokens cache_read_tokens cache_write_tokens tokens tool_calls duration_ms cost_usd
		total_cost_usd drain_cost_usd context_used context_window http_status retry_after_ms month day hour minute attempt utilization
		exit_code agents ended old_start old_lines new_start new_lines`,
	asOwnID: `turn turns restored after_turn spawned_by input inputs requeued retry_of id item_id parent`,
})

// protocolWords are the protocol's own, and the events'. The codes of errors are not here: see isCode.
var protocolWords = setOf(`2.0 sdk/message thread/identity error system assistant user result stream_event command_lifecycle rate_limit_event
	conversation_reset control_request control_response control_cancel_request auth_status cost-state keep_alive tool_progress tool_use_summary
	prompt_suggestion active_goal update_environment_variables
	init status compact_boundary commands_changed api_retry task_started task_progress task_updated task_notification thinking_tokens
	background_tasks_changed session_state_changed post_turn_summary hook_started hook_progress hook_response control_request_progress
	plugin_install files_persisted memory_recall elicitation_complete session_title_changed model_fallback model_refusal_fallback model_refusal_no_fallback
	permission_denied informational local_command_output transcript_rewound notification mirror_error session_writes_lost worker_shutting_down
	message message_start message_delta message_stop content_block_start content_block_delta content_block_stop text_delta thinking_delta
	input_json_delta signature_delta text thinking redacted_thinking image document base64 url fallback tool_use tool_result server_tool_use
	mcp_tool_use mcp_tool_result web_search_tool_result web_search_result web_fetch_tool_result web_fetch_result advisor_tool_result advisor_result
	tool_reference tool_search_tool_result tool_search_tool_search_result
	end_turn max_tokens stop_sequence pause_turn success error_during_execution aborted_streaming aborted_tools hook_stopped stop_hook_prevented
	tool_deferred blocked_by_hook human task-notification peer scheduled unclassified unfinished_at_resume unknown
	queued started completed cancelled discarded refused pending in_progress deleted running paused failed killed stopped done requesting
	compacting connected needs-auth disabled idle requires_action manual auto info warning notice now next later
	local_agent remote_agent local_bash local_workflow workflow_phase workflow_agent
	allowed allowed_warning rejected five_hour seven_day seven_day_opus seven_day_sonnet overage
	interrupt_requeue_taken_v1 initialize interrupt cancel_async_message can_use_tool hook_callback mcp_message elicitation set_model set_permission_mode stop_task
	accept reject user_abort permission-rule create update insert
	allow deny ask defer default acceptEdits plan dontAsk bypassPermissions addRules replaceRules removeRules setMode addDirectories
	removeDirectories session localSettings projectSettings userSettings cliArg
	PreToolUse PostToolUse PermissionRequest UserPromptSubmit Stop SubagentStop SessionStart PreCompact
	image/png image/jpeg image/gif image/webp application/pdf text/plain

	input provider interrupted withdrawn reasoning command file_read file_change search web_search web_fetch delegation tool compaction agent
	permission question other denied answered add_rules replace_rules remove_rules set_mode add_directories remove_directories
	compacted summary context_cleared hook_blocked command_output superseded task_ended late_failure late_output erased rewound wake task bridge reset held
	malformed too_large too_deep too_many unknown_message duplicate_id unknown_id session_not_found
	budget usage_limit context_too_long billing auth connection server bad_request schema exited`)

// builtInNames are the built-in tools, slash commands and agents.
var builtInNames = setOf(`Agent AskUserQuestion Bash BashOutput CronCreate CronDelete CronList Edit EnterPlanMode EnterWorktree ExitPlanMode ExitWorktree
	Glob Grep KillShell LS Monitor MultiEdit NotebookEdit PowerShell Read SendMessage Skill SlashCommand StructuredOutput Task TaskCreate
	TaskGet TaskList TaskOutput TaskStop TaskUpdate TodoWrite ToolSearch WebFetch WebSearch Workflow Write advisor web_fetch web_search
	clear compact context cost exit help init model new reset resume status usage general-purpose Explore Plan`)

var (
	publicModel = regexp.MustCompile(`^(<synthetic>|(claude-(\d-){0,2})?(opus|sonnet|haiku)(-\d{1,2}){0,2}(-20\d{6})?)$`)
	version     = regexp.MustCompile(`^\d{1,2}\.\d{1,2}\.\d{1,4}`)
	// ownID matches those that the translator makes.
	ownID = regexp.MustCompile(`^(t|i|input-)[1-9]\d{0,6}$`)
	uuid  = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)
)

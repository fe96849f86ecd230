# Codes that a command line alone cannot provoke, each with the test that asserts it.

# Only a library or a binding gives these.
invalid-time:
  file: cli/tests/codes.rs
  test: the_library_gives_the_codes_that_no_command_can
unknown-pod:
  file: cli/tests/codes.rs
  test: the_library_gives_the_codes_that_no_command_can
invalid-request:
  file: cli/tests/codes.rs
  test: the_library_gives_the_codes_that_no_command_can
internal-error:
  file: cli/tests/codes.rs
  test: the_library_gives_the_codes_that_no_command_can
freed:
  file: tests/node/pure.test.mjs
  test: snapshots come from bytes or objects, and can be freed

# These need a limit on the process, a terminal, or a dropped connection.
no-runtime:
  file: cli/tests/codes.rs
  test: a_process_that_may_open_too_few_files_says_that_it_cannot_start
cancelled:
  file: tests/cluster/prompt.rs
  test: anything_but_yes_changes_nothing
unreachable:
  file: tests/cluster/cordon.rs
  test: bad_input_changes_nothing

# These need a drain that takes seconds, or something to happen during one.
timeout:
  file: tests/cluster/migrate.rs
  test: the_deadline_names_what_is_stuck_and_why
waiting-for-budget:
  file: tests/cluster/migrate.rs
  test: the_deadline_names_what_is_stuck_and_why
waiting-for-replacement:
  file: tests/cluster/migrate.rs
  test: the_deadline_names_what_is_stuck_and_why
pod-terminating:
  file: tests/cluster/migrate.rs
  test: the_deadline_names_what_is_stuck_and_why
replacements-pending:
  file: tests/cluster/migrate.rs
  test: a_last_replacement_that_fits_nowhere_is_warned_of
uncordoned-meanwhile:
  file: tests/cluster/migrate.rs
  test: an_undo_in_the_middle_stops_the_drain
keeps-returning:
  file: tests/cluster/migrate.rs
  test: pods_that_keep_coming_back_do_not_keep_it_going_for_ever
surge-failed:
  file: tests/cluster/surge.rs
  test: a_surge_that_fails_never_becomes_an_eviction_even_with_force
own-pod:
  file: tests/cluster/company.rs
  test: three_drains_at_once_take_turns_and_one_of_them_runs_on_its_own_node
old-pool-grows:
  file: tests/cluster/brake.rs
  test: an_old_pool_that_keeps_growing_stops_the_run
not-replaced:
  file: tests/cluster/operators.rs
  test: an_operators_pod_that_is_never_replaced_is_reported
budget-protects-unhealthy:
  file: tests/cluster/rollback.rs
  test: crashing_pods_that_a_budget_protects_need_an_explicit_flag

# These take two clusters, or two runs at once.
wrong-cluster:
  file: tests/cluster/apply.rs
  test: another_clusters_plan_or_a_damaged_or_newer_one_changes_nothing
operation-running:
  file: tests/cluster/operation_log.rs
  test: a_run_shows_in_another_terminal_warns_those_that_overlap_and_is_seen_to_have_died
turn-lost:
  file: tests/cluster/turns.rs
  test: a_silent_holders_turn_expires_and_it_evicts_nothing_if_it_wakes

# These need an autoscaler, or a process that keeps running.
not-reserved:
  file: tests/cluster/controllers/rebalance.rs
  test: no_pod_moves_unless_room_is_reserved_on_spot_nodes_that_lower_the_bill
rebalance-stopped:
  file: tests/cluster/controllers/rebalance.rs
  test: after_a_brake_it_stays_stopped_through_a_restart_until_the_pass_is_undone
invalid-certificate:
  file: tests/cluster/controllers/eviction_webhook.rs
  test: bad_requests_are_refused_and_a_new_certificate_is_served

# Jobs in the background, which use only the time that other work leaves. Source it from the top of the checkout.

# Each job has a process group, so that it can be stopped with all that it has started.
declare -A job_ids=()
trap 'for id in "${job_ids[@]}"; do kill -- -"$id" 2>/dev/null || true; done' EXIT

# start_job NAME COMMAND...: its output goes to build/NAME.log.
start_job() {
  mkdir -p build
  set -m
  { renice --priority 19 --pid "$BASHPID" >/dev/null && "${@:2}"; } >"build/$1.log" 2>&1 </dev/null &
  job_ids[$1]=$!
  set +m
}

# finish_job NAME: waits for it, and prints its last line, or all its output if it has failed.
finish_job() {
  local status=0
  wait "${job_ids[$1]}" || status=$?
  unset "job_ids[$1]"
  if ((status == 0)); then tail -n 1 "build/$1.log"; else cat "build/$1.log"; fi
  return $status
}

#!/usr/bin/env bash
# Stands in for RoboDojo's launcher: its flags, its probe of the server, and its relaunches.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
[ "$1" = client ] || { echo "unknown command: $1" >&2; exit 2; }
shift
declare -A flag=([task]= [env-cfg]=arx_x5 [policy-name]= [policy-host]=127.0.0.1 [policy-port]=
  [seed]=0 [env-gpu]=0 [ckpt]=external [action-type]=ee [eval-num]=${EVAL_NUM:-native})
while [ $# -gt 0 ]; do
  [[ $1 == --* && -v flag[${1#--}] && $# -gt 1 ]] || { echo "unknown argument: $1" >&2; exit 2; }
  flag[${1#--}]=$2
  shift 2
done
[ -n "${flag[task]}" ] && [ -n "${flag[policy-port]}" ] || { echo 'want --task and --policy-port' >&2; exit 2; }
cd "$root"
[ -f "XPolicyLab/policy/${flag[policy-name]}/deploy.py" ] || { echo 'no deploy.py' >&2; exit 1; }
(: <>"/dev/tcp/${flag[policy-host]}/${flag[policy-port]}") || echo 'cannot reach the server yet' >&2

export PYTHONPATH=$root:$PYTHONPATH CUDA_VISIBLE_DEVICES=${flag[env-gpu]} EVAL_NUM=${flag[eval-num]}
export ROBODOJO_RUN_ID=${ROBODOJO_RUN_ID:-$(date +%F_%H-%M-%S)}
for _ in $(seq "${ROBODOJO_MAX_BASH_RETRIES:-10}"); do
  status=0
  "$ETUDE_PYTHON" -S -u src/main.py "${flag[task]}" "${flag[env-cfg]}" "${flag[policy-name]}" "${flag[seed]}" \
    "ckpt_name=${flag[ckpt]},action_type=${flag[action-type]}" "ws://${flag[policy-host]}:${flag[policy-port]}" || status=$?
  case $status in 99 | 134 | 139) ;; *) break ;; esac
done
exit $status

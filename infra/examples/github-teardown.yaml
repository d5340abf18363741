# Copy to .github/workflows/, and set the repository variable UNWIND_URL. It stores no secret:
# the job proves who it is with GitHub's OIDC token. values.yaml has the rule that accepts it.
name: Tear down the preview

# pull_request does not fire for a pull request with conflicts, and gives a fork no OIDC token.
# pull_request_target runs this file from the default branch, with the repository's own rights.
# So never check out or run the pull request's code here.
on:
  pull_request_target:
    types: [closed, reopened]

# The latest event wins, so that a reopening does not queue behind the job that it should stop.
concurrency:
  group: unwind-${{ github.event.pull_request.number }}
  cancel-in-progress: true

permissions:
  id-token: write

jobs:
  teardown:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - name: Tear down, or cancel the teardown, and wait for the end
        shell: bash
        # The name comes from the number, never from a branch name or a title, which anyone can
        # choose. Values reach the script as variables, so none of them is read as code.
        env:
          UNWIND_URL: ${{ vars.UNWIND_URL }}
          CLUSTER: preview
          ENVIRONMENT: pr-${{ github.event.pull_request.number }}
          ACTION: ${{ github.event.action }}
        run: |
          # A token lasts only minutes, so each call gets a new one.
          call() {
            local token
            token=$(curl -sS --fail --retry 5 -H "Authorization: Bearer $ACTIONS_ID_TOKEN_REQUEST_TOKEN" \
              "$ACTIONS_ID_TOKEN_REQUEST_URL&audience=$UNWIND_URL" | jq -er .value)
            curl -sS --fail-with-body --retry 5 -o reply.json -X "$1" \
              -H "Authorization: Bearer $token" "$UNWIND_URL$2" || { say .detail; exit 1; }
          }
          # Messages quote the cluster, and the runner obeys lines with :: or ##[ in them.
          say() { jq -r "$1"' | gsub("\\s+|::+|##+"; " ")' reply.json; }

          if [ "$ACTION" = reopened ]; then
            call POST "/v1/environments/$CLUSTER/$ENVIRONMENT/cancel"
            say .message
            id=$(jq -r '.teardown.id // empty' reply.json)
            while [ -n "$id" ] && jq -e '(.teardown // .).endedAt == null' reply.json >/dev/null; do
              sleep 3
              call GET "/v1/teardowns/$id"
            done
            exit 0
          fi

          call DELETE "/v1/environments/$CLUSTER/$ENVIRONMENT"
          id=$(jq -er .id reply.json)
          while [ "$(jq -r .state reply.json)" = running ]; do
            sleep 3
            call GET "/v1/teardowns/$id"
          done

          say '"\(.id) is \(.state). \(.message)"'
          case $(jq -r .state reply.json) in
            completed) ;;
            awaiting-approval) echo "::warning::$id goes on once someone approves it in Unwind." ;;
            *) exit 1 ;;
          esac

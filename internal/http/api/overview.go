package api

// overview is what holds for all routes, in Markdown. The OpenAPI document and docs/routes.md begin with it.
const overview = `sqlgate gives learners private, real databases.

Send a token in the header "Authorization: Bearer TOKEN". A staff token works within its course, and an admin's works everywhere.
A sandbox's own token and a tutor's work within one sandbox. Only /healthz, /readyz, /metrics and /openapi.json need no token.

Bodies are JSON in UTF-8, whatever their Content-Type. Unknown members and query parameters are refused.

## Errors

A query that fails or is refused is still answered with 200. Any other failure is a problem document with status, title and detail.
It never holds a stack trace, a server's path or an upstream's address.

| Status | Cause |
|---|---|
| 400 | The body is not JSON, or the id is not a UUID. |
| 401 | The token is missing, wrong or withdrawn, or its sandbox is gone. |
| 403 | The token is for another sandbox or course, or the route needs a stronger one. |
| 404 | There is no such thing or route. |
| 405 | The route takes another method. |
| 408 | The body took more than 30 seconds. |
| 409 | The thing exists in another form, is in use or is frozen, or a limit on its number is reached. |
| 410 | The session has ended. |
| 412 | The script was changed by someone else. |
| 413 | The body is too large. |
| 422 | A value is wrong, a dataset does not load, or an exercise is at fault. |
| 500 | The gate is at fault, and its log says why. |
| 503 | The gate is busy, or a server or the registry is down. Try again after Retry-After seconds. |

## Limits

A request's URL and headers may take 8 KiB, and its body 64 KiB. A body that holds a query or a script may add twice the largest
max_statement or max_workspace. Besides the connections of running requests, a gate keeps 1,024, and closes the oldest to make room.

Work takes turns, and each engine has its own queue. Short work passes long work. A request that gets no turn in 15 seconds is
answered with 503. A query in a session gets a limit error instead, and a grading waits for ten minutes.

| Work on one gate | At once | For one sandbox or learner |
|---|---|---|
| Requests to a sandbox, other than to cancel or delete | | 16 |
| Queries on one engine | 128, half of them kept for sandboxes with none running | 8, and any in an open transaction |
| Gradings on one engine | 8 to 16, or up to 32 if they prove long | 4 |
| Dataset loads | 2 | |

Each minute, the first 100 wrong tokens from an address are audited, up to 1,000 in all. Further ones are answered after 2 seconds,
and the audit log gets one entry with the rule wrong_tokens. A right token is never delayed.`

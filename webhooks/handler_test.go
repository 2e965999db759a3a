package webhooks

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/semaphore"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// In a bubble the clock stands still, so no deadline passes on a slow machine.
func TestLargeAndBadReviews(t *testing.T) {
	synctest.Test(t, aBadReviewIsNeverDenied)
	synctest.Test(t, twentyThousandChangesGiveAShortMessage)
}

func aBadReviewIsNeverDenied(t *testing.T) {
	validate := realHandlers(t)["/validate"]
	require.False(t, post(t, validate, deniable()).Allowed)
	for end := range len(deniable()) {
		if response := post(t, validate, deniable()[:end]); response != nil {
			require.True(t, response.Allowed, end)
			require.EqualValues(t, "the-uid", response.UID)
		}
	}
	deep := strings.Repeat("[", 1<<20) + strings.Repeat("]", 1<<20)
	for body, cause := range map[string]string{
		deniable() + "x": "JSON is invalid",
		strings.Replace(deniable(), "AdmissionReview", "Pod", 1):                                       "not an AdmissionReview",
		strings.Replace(deniable(), `"username":"dev"`, "", 1):                                         "names no user",
		strings.ReplaceAll(deniable(), `"f:spec":{}`, `"k:[":{}`):                                      "not valid FieldsV1",
		review("null", set("{}", "")):                                                                  "oldObject: the object has no metadata",
		review(set("{}", ""), set(deep, "")):                                                           "nested more than 10000 deep",
		deniable() + strings.Repeat(" ", maxReviewBytes):                                               "larger than 32 MiB",
		review(set(`{"env":[]}`, ""), set(`{"env":[`+strings.Repeat("0,", field.MaxValues)+`0]}`, "")): "values to compare",
	} {
		response := post(t, validate, body)
		require.True(t, response.Allowed, cause)
		require.Contains(t, response.Warnings[0], cause)
		require.Contains(t, response.AuditAnnotations, "FailedOpen")
	}
	foreignKind := post(t, validate, strings.Replace(deniable(), "statefulsets", "deployments", 1))
	require.True(t, foreignKind.Allowed)
	require.Empty(t, foreignKind.Warnings)
}

func TestAFailureAdmitsTheWriteUnaltered(t *testing.T) {
	for name, judge := range map[string]Judge{
		"a panic": func(context.Context, *admission.Request) (admission.Outcome, error) { panic("hunter2") },
		"an error after a verdict": func(context.Context, *admission.Request) (admission.Outcome, error) {
			return admission.Outcome{Verdict: admission.Verdict{Denial: "no", Annotate: &admission.Annotation{Key: "k"}}}, errors.New("line\nbreak")
		},
	} {
		response := post(t, Handlers(judge, judge, noReporter{})["/mutate"], deniable())
		require.True(t, response.Allowed, name)
		require.Nil(t, response.Patch, name)
		require.Regexp(t, "^admitted unchecked by stsguard: [^\n]+$", response.Warnings[0])
		require.NotContains(t, fmt.Sprint(response), "hunter2")
		require.NotContains(t, fmt.Sprint(response), "goroutine")
	}
}

func TestAStalledBodyIsAnswered(t *testing.T) {
	server := httptest.NewServer(realHandlers(t)["/validate"])
	defer server.Close()
	connection, err := net.Dial("tcp", server.Listener.Addr().String())
	require.NoError(t, err)
	defer connection.Close()
	_, err = fmt.Fprintf(connection, "POST /?timeout=1s HTTP/1.1\r\nHost: a\r\nContent-Length: 5000\r\n\r\n%s", deniable()[:200])
	require.NoError(t, err)
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Contains(t, string(body), `"uid":"the-uid","allowed":true`)
}

func TestAnOrdinaryReviewNeverQueuesBehindHugeOnes(t *testing.T) {
	validate := realHandlers(t)["/validate"].(*handler)
	quick := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.RawQuery = "timeout=200ms"
		validate.ServeHTTP(w, r)
	})
	manyBytes := deniable() + strings.Repeat(" ", ordinaryBytes)
	manyValues := review(set(`{"replicas":1}`, ""), set(`{"a":[`+strings.Repeat("0,", ordinaryValues)+`0]}`, ""))
	for _, allowance := range []struct {
		*semaphore.Weighted
		size int64
	}{{validate.bodies.hugeTurn, 1}, {validate.bodies.hugeBytes, maxReviewBytes}} {
		require.True(t, allowance.TryAcquire(allowance.size), "a review did not give back what it held")
		require.Contains(t, post(t, quick, manyBytes).Warnings[0], "too many reviews at once")
		require.Contains(t, post(t, quick, manyValues).Warnings[0], "too many reviews at once")
		require.False(t, post(t, validate, deniable()).Allowed)
		allowance.Release(allowance.size)
	}
}

// lastOutcome stands where the log would.
type lastOutcome struct {
	admission.Outcome
	took    time.Duration
	reports int
}

func (l *lastOutcome) Request(_ string, _ *admission.Request, outcome admission.Outcome, took time.Duration) {
	*l = lastOutcome{outcome, took, l.reports + 1}
}

func TestALateReviewIsAdmittedAndLoggedAsThat(t *testing.T) {
	for _, padding := range []int{0, ordinaryBytes} {
		synctest.Test(t, func(t *testing.T) {
			judge := func(context.Context, *admission.Request) (admission.Outcome, error) {
				time.Sleep(time.Minute)
				return admission.Outcome{Verdict: admission.Verdict{Denial: "too late"}}, nil
			}
			logged := &lastOutcome{}
			response := post(t, Handlers(judge, judge, logged)["/validate"], deniable()+strings.Repeat(" ", padding))
			require.Less(t, logged.took, defaultTimeout) // on the bubble's own clock
			require.True(t, response.Allowed)
			require.Contains(t, response.Warnings[0], "could not be judged in time")
			require.Equal(t, 1, logged.reports)
			require.Empty(t, logged.Denial)
			require.Equal(t, response.Warnings[0], logged.Findings[0].Message)
		})
	}
}

func TestAReviewThatNeverEndsHoldsUpNoAnswer(t *testing.T) {
	finished := make(chan struct{})
	judge := func(context.Context, *admission.Request) (admission.Outcome, error) {
		<-finished
		return admission.Outcome{}, nil
	}
	server := httptest.NewTLSServer(Handlers(judge, judge, noReporter{})["/validate"])
	defer server.Close()
	defer close(finished)
	for range 2 {
		response, err := server.Client().Post(server.URL+"?timeout=600ms", "application/json", strings.NewReader(deniable()))
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, errors.Join(err, response.Body.Close()))
		require.Contains(t, string(body), `"uid":"the-uid","allowed":true`)
	}
}

func TestShutdownDoesNotCancelARequestInFlight(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	judge := func(ctx context.Context, _ *admission.Request) (admission.Outcome, error) {
		return admission.Outcome{}, ctx.Err()
	}
	recorder := httptest.NewRecorder()
	Handlers(judge, judge, noReporter{})["/validate"].ServeHTTP(recorder, httptest.NewRequestWithContext(ctx, http.MethodPost, "/", strings.NewReader(deniable())))
	require.Contains(t, recorder.Body.String(), `"allowed":true}`)
}

func TestFieldsNewerThanOurTypes(t *testing.T) {
	handlers := realHandlers(t)
	const held = `"f:future":{"f:a":{}}`
	changed := review(set(`{"future":{"a":1}}`, held), set(`{"future":{"a":2}}`, ""))
	require.Contains(t, post(t, handlers["/validate"], changed).Result.Message, ".spec.future.a")

	takenWhole := review(set(`{"atomic":{"a":1}}`, `"f:atomic":{}`), set(`{"atomic":{"a":1,"b":2}}`, ""))
	require.Contains(t, post(t, handlers["/validate"], takenWhole).Result.Message, ".spec.atomic.b")

	patch, err := jsonpatch.DecodePatch(post(t, handlers["/mutate"], strings.ReplaceAll(changed, "enforce", "annotate")).Patch)
	require.NoError(t, err)
	patched, err := patch.Apply([]byte(set(`{"future":{"a":2}}`, "")))
	require.NoError(t, err)
	require.Contains(t, string(patched), `"spec":{"future":{"a":2}}`)

	recreate := func(image string) string {
		return set(`{"replicas":3,"updateStrategy":{"type":"Recreate","rollingUpdate":{"partition":3}},"template":{"x":"`+image+`"}}`, "")
	}
	require.NotContains(t, fmt.Sprint(post(t, handlers["/validate"], review(recreate("a"), recreate("b"))).AuditAnnotations), "Rollout")
}

func twentyThousandChangesGiveAShortMessage(t *testing.T) {
	var env, held []string
	for i := range 20_000 {
		env = append(env, fmt.Sprintf(`{"name":"V%05d","value":"old"}`, i))
		held = append(held, fmt.Sprintf(`"k:{\"name\":\"V%05d\"}":{"f:value":{}}`, i))
	}
	spec := `{"env":[` + strings.Join(env, ",") + `]}`
	body := review(set(spec, `"f:env":{`+strings.Join(held, ",")+`}`), set(strings.ReplaceAll(spec, "old", "new"), ""))
	response := post(t, realHandlers(t)["/validate"], body)
	require.Contains(t, response.Result.Message, "and 19995 more")
	require.Less(t, len(response.Result.Message), 1000)
	require.Less(t, len(response.AuditAnnotations["EditDenied"]), 1500)
}

func FuzzReview(f *testing.F) {
	container := func(cpu string) string {
		return set(`{"template":{"spec":{"containers":[{"name":"a\n'","resources":{"limits":{"cpu":"`+cpu+`"}}}]}}}`,
			`"f:template":{"f:spec":{"f:containers":{"k:{\"name\":\"a\\n'\"}":{}}}}`)
	}
	for _, seed := range []string{
		deniable(), "", `{"request":null}`, review(container("1"), container("1e999999999")),
		strings.ReplaceAll(deniable(), "enforce", "annotate"),
		strings.Replace(deniable(), `"5"`, `"4"`, 1),
		strings.Replace(deniable(), `"operation"`, `"subResource":"scale","operation"`, 1),
		strings.Replace(deniable(), `"dev"`, `"`+operatorUser+`"`, 1),
	} {
		f.Add(seed)
	}
	handlers := realHandlers(f)
	f.Fuzz(func(t *testing.T, body string) {
		for route, handler := range handlers {
			response := post(t, handler, body)
			if response == nil {
				continue
			}
			if request, err := decodeReview([]byte(body)); err != nil || request.User.Username == operatorUser {
				require.True(t, response.Allowed && response.Patch == nil)
			}
			require.True(t, response.Allowed || route == "/validate" && response.Result.Code == http.StatusForbidden)
			for _, warning := range response.Warnings {
				require.Equal(t, text.Clip(warning, finding.MaxMessage), warning)
				require.NotContains(t, warning, "internal error")
			}
		}
	})
}

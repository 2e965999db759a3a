package cluster

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/internal/kube/object"
)

func TestSmallObjectsComeInLargerPages(t *testing.T) {
	const count = 700
	for size, want := range map[int][]int{
		100:      {100, 500, 500},
		30 << 10: {100, 100, 100, 100, 100, 100, 100},
	} {
		var limits []int
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			first, _ := strconv.Atoi(r.FormValue("continue"))
			limit, _ := strconv.Atoi(r.FormValue("limit"))
			limits = append(limits, limit)
			var items []string
			for i := first; i < min(first+limit, count); i++ {
				items = append(items, fmt.Sprintf(`{"metadata":{"name":"%d"},"data":%q}`, i, strings.Repeat("x", size)))
			}
			next := ""
			if first+limit < count {
				next = strconv.Itoa(first + limit)
			}
			fmt.Fprintf(w, `{"metadata":{"continue":%q},"items":[%s]}`, next, strings.Join(items, ","))
		}))
		defer server.Close()

		client := kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL, QPS: -1})
		visited := 0
		list := func() *rest.Request { return get(client, podsResource, "") }
		require.NoError(t, eachItem(t.Context(), list, metav1.ListOptions{}, func(item *object.Object) error {
			require.Equal(t, strconv.Itoa(visited), item.Ref.Name)
			visited++
			return nil
		}))
		require.Equal(t, count, visited)
		require.Equal(t, want, limits)
	}
}

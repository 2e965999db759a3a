package cluster

import (
	"bytes"
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/internal/kube/object"
)

const pageSize = 200

// eachItem pages through a list as raw JSON, which keeps fields newer than our types.
// The next page is fetched while this one is visited.
func eachItem(ctx context.Context, list func() *rest.Request, options metav1.ListOptions, visit func(*object.Object) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	options.Limit = pageSize
	var current page
	var next chan page
	start := func(token string) {
		options.Continue = token
		request := list().SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
		next = make(chan page, 1)
		go fetchPage(ctx, request, len(current.raw), next)
	}
	for start(""); next != nil; {
		current, next = <-next, nil
		if current.err != nil {
			return current.err
		}
		if err := object.ReadPage(current.raw, start, visit); err != nil {
			return err
		}
	}
	return nil
}

type page struct {
	raw []byte
	err error
}

// fetchPage makes room for about the last page's size, as the API server does not say how much it will send.
func fetchPage(ctx context.Context, request *rest.Request, lastSize int, answer chan<- page) {
	body, err := request.Stream(ctx)
	if err != nil {
		answer <- page{err: err}
		return
	}
	defer body.Close()
	content := bytes.NewBuffer(make([]byte, 0, lastSize+lastSize/16))
	_, err = content.ReadFrom(body)
	answer <- page{content.Bytes(), err}
}

func asJSON(request *rest.Request) *rest.Request {
	return request.SetHeader("Accept", "application/json")
}

func visitOne(ctx context.Context, request *rest.Request, visit func(*object.Object) error) error {
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	raw, _ := result.Raw()
	item, err := object.Parse(raw)
	if err != nil {
		return err
	}
	return visit(item)
}

// unreadable checks, once an item has been visited, that all that was looked at could be read.
func unreadable(item *object.Object) error {
	if item.Err() != nil {
		return fmt.Errorf("%s/%s: %w", item.Ref.Namespace, item.Ref.Name, item.Err())
	}
	return nil
}

package advice

import (
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
)

// pause returns the command that turns a switch on.
func pause(of object.Ref, by config.Switch) string {
	switch {
	case by.Label != "":
		return Command(of, "label", "--overwrite", by.Label+"="+by.On())
	case by.Annotation != "":
		return Command(of, "annotate", "--overwrite", by.Annotation+"="+by.On())
	case by.Value == "":
		return mergePatch{}.set(owner.ParsePath(by.Field, ""), field.NewNode([]byte("true"))).command(of)
	}
	return mergePatch{}.set(owner.ParsePath(by.Field, ""), field.String(by.Value)).command(of)
}

// Resume returns the command that takes a switch away again.
func Resume(of object.Ref, from config.Switch) string {
	switch {
	case from.Label != "":
		return Command(of, "label", from.Label+"-")
	case from.Annotation != "":
		return Command(of, "annotate", from.Annotation+"-")
	}
	return mergePatch{}.set(owner.ParsePath(from.Field, ""), nil).command(of)
}

package writer

import (
	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Replacer rewords a message. A *strings.Replacer is one.
type Replacer = fault.Replacer

// wording rewords what a writer sends to its clients. With no Replacer it changes nothing.
type wording struct{ replacer Replacer }

func (w wording) ofError(err error) error { return fault.Reword(w.replacer, err) }

// editResponse rewords the notices of any response, and the rejects of a capture's.
func (w wording) editResponse(response any) {
	if w.replacer == nil {
		return
	}

	if noticed, ok := response.(interface{ GetNotices() []string }); ok {
		notices := noticed.GetNotices()
		for i, notice := range notices {
			notices[i] = w.replacer.Replace(notice)
		}
	}
	if captured, ok := response.(*api.CaptureResponse); ok {
		for _, reject := range captured.Rejects {
			reject.Error = w.replacer.Replace(reject.Error)
		}
	}
}

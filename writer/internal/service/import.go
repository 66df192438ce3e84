package service

import (
	"context"
	"errors"

	"github.com/rlfs/rlfs/api"
)

func (s *Service) Import(ctx context.Context, caller Caller, r *api.ImportRequest) (*api.ImportResponse, error) {
	return nil, errors.ErrUnsupported
}

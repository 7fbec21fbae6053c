package project

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/internal/redact"
	"github.com/sluice-etl/sluice/internal/tools/review"
	"github.com/sluice-etl/sluice/runtime/logs"
)

// environmentOutliner knows both sides of a diff, since what is a secret on one must not be shown on the other.
type environmentOutliner struct {
	params  compiler.Params
	secrets logs.Secrets
}

func outlineEnvironments(before, after *version) {
	var o environmentOutliner
	for _, v := range []*version{before, after} {
		homes := map[string]bool{}
		for _, f := range v.environments() {
			if home := homeOf(f.onDisk); !homes[home] {
				homes[home] = true
				o.params.Merge(v.declared.around(f.onDisk))
			}
		}
		for _, f := range v.files {
			o.params.Merge(f.params)
		}
	}
	for _, f := range slices.Concat(before.environments(), after.environments()) {
		f.Name = strings.TrimSuffix(f.Path, path.Ext(f.Path))
		for name, value := range f.environment.Params {
			if o.params.IsSecret(name) {
				o.secrets.Hide(value)
			}
		}
	}
	o.outlineSide(before, after)
	o.outlineSide(after, before)
}

func (v *version) environments() []*file {
	return lists.Filter(v.files, func(f *file) bool { return f.environment != nil })
}

// limits returns, by name, the parameters that the definitions use as limits. One whose uses disagree has no sense.
func (v *version) limits() map[string]review.Fact {
	limits := map[string]review.Fact{}
	for _, f := range v.files {
		for _, element := range f.Elements {
			for _, fact := range element.Facts {
				if earlier, ok := limits[fact.Param]; ok {
					if earlier.Level != fact.Level {
						fact.Level = ""
					}
					if earlier.Sense != fact.Sense {
						fact.Sense = review.Neutral
					}
				}
				limits[fact.Param] = fact
			}
		}
	}
	delete(limits, "")
	return limits
}

func (o *environmentOutliner) outlineSide(v, other *version) {
	limits := v.limits()
	for _, f := range v.environments() {
		element := review.Element{Topic: review.Settings}
		var otherValues map[string]string
		for _, counterpart := range other.environments() {
			if counterpart.Name == f.Name {
				otherValues = counterpart.environment.Params
			}
		}
		values := f.environment.Params
		names := slices.Concat(slices.Collect(maps.Keys(values)), slices.Collect(maps.Keys(otherValues)))
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			fact, limit := review.Fact{Key: "params." + name, Topic: review.Settings}, limits[name]
			value, isSet := values[name]
			switch {
			case isSet:
				fact.Value, fact.Meaning = o.show(name, values), strconv.Quote(value)
			case limit.Level != "" && o.mayShow(name): // the other side sets it, and this one has the default
				value, fact.Value = limit.Level, limit.Level+" (the default)"
			default:
				continue
			}
			_, otherIsSet := otherValues[name]
			hasTwoLevels := otherIsSet || limit.Level != ""
			if hasTwoLevels && limit.Param != "" && o.mayShow(name) && !strings.Contains(value, "${") {
				fact.Sense, fact.Level = limit.Sense, value
			}
			element.Facts = append(element.Facts, fact)
		}
		for _, config := range f.environment.RunConfigs {
			for _, setting := range [][2]string{
				{"threads", config.Threads}, {"row_set_size", config.RowSetSize}, {"memory", config.Memory},
			} {
				if key := "run_configs." + config.Name + "." + setting[0]; setting[1] != "" {
					element.Facts = append(element.Facts,
						review.Fact{Key: key, Value: setting[1], Topic: review.Settings})
				}
			}
		}
		f.Elements = []review.Element{element}
	}
}

// mayShow reports whether a name is known to be no secret. One that nothing declares may be a secret's, misspelt.
func (o *environmentOutliner) mayShow(name string) bool {
	return o.params.Has(name) && !o.params.IsSecret(name) && !o.params.Incomplete
}

// show returns the value of a name as a reviewer may see it.
func (o *environmentOutliner) show(name string, values map[string]string) string {
	mask := func(value string) string { return redact.Text(o.secrets.Mask(value)) }
	if o.mayShow(name) {
		return mask(values[name])
	}
	// A name that only serves to build others is shown if its value can be read in one of those.
	for other, value := range values {
		if !o.params.IsSecret(name) && o.mayShow(other) && strings.Contains(mask(value), values[name]) {
			return values[name]
		}
	}
	return logs.Hidden
}

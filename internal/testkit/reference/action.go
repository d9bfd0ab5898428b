package reference

import (
	"go.yaml.in/yaml/v3"
)

// Action returns the tables of the inputs and the outputs of action.yml.
func Action(text string) (string, error) {
	var action struct{ Inputs, Outputs yaml.Node } // a map would lose their order
	if err := yaml.Unmarshal([]byte(text), &action); err != nil {
		return "", err
	}
	inputs, err := actionTable("input", action.Inputs)
	if err != nil {
		return "", err
	}
	outputs, err := actionTable("output", action.Outputs)
	return inputs + "\n" + outputs, err
}

func actionTable(title string, mapping yaml.Node) (string, error) {
	rows := [][]string{{title, "meaning"}}
	for i := 0; i < len(mapping.Content); i += 2 {
		var member struct{ Description, Default string }
		if err := mapping.Content[i+1].Decode(&member); err != nil {
			return "", err
		}
		meaning := Prose(member.Description)
		if member.Default != "" {
			meaning += " Default: " + Code(member.Default) + "."
		}
		rows = append(rows, []string{Code(mapping.Content[i].Value), meaning})
	}
	return Table(rows), nil
}

#include <fmt/ranges.h>
#include "command.h"
#include "presets.h"

namespace mgc::cli {
namespace {

// Where nothing is offered, the shell completes the names of files.
std::string bash_script() {
  std::vector<std::string> names;
  std::string cases;
  describe_commands([&](const Command& command) {
    names.push_back(command.name);
    std::vector<std::string> flags{"--config", "--help"};
    for (const Option& option : command.options) {
      const bool is_flag = option.name.starts_with('-');
      if (is_flag) flags.push_back(option.name);
      const std::vector<std::string> values =
          option.is_config ? preset_names("", ".json") : option.choices;
      if (!values.empty())
        cases += fmt::format("    '{} {} '[!-]*) words='{}' ;;\n", command.name,
                             is_flag ? option.name : command.name, fmt::join(values, " "));
    }
    cases += fmt::format("    '{} '*' -'*) words='{}' ;;\n", command.name, fmt::join(flags, " "));
  });
  return fmt::format(R"(_mgc() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD-1]}} ${{word:-.}}" in
{}  esac
  if ((COMP_CWORD == 1)); then words='{} --help --version'; fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _mgc mgc
)",
                     cases, fmt::join(names, " "));
}

}  // namespace

void completion_command(Command& command) {
  std::string shell = "bash";
  command.add(
      {{.name = "shell", .value = &shell, .help = "bash or zsh", .choices = {"bash", "zsh"}}});
  if (!command.parse("Print the script that lets a shell complete mgc's commands and flags",
                     "source <(mgc completion bash)"))
    return;
  fmt::print("{}{}", shell == "zsh" ? "autoload -U +X bashcompinit && bashcompinit\n" : "",
             bash_script());
}

}  // namespace mgc::cli

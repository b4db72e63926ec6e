#compdef faultline

# _faultline_offer files|folders|"" WORD...
_faultline_offer() {
    local failed=1
    compadd -- "${@:2}" && failed=0
    case $1 in
    files) _files && failed=0 ;;
    folders) _files -/ && failed=0 ;;
    esac
    return failed
}

local -a specifications
local subject=$words[2] end=$words[(i)--]
if ((CURRENT > end)); then
    shift $end words
    ((CURRENT -= end))
    _normal
    return
fi
((CURRENT == 2)) && subject=commands

case $subject in
# GENERATED
esac

if ((CURRENT == 2)); then
    _describe command specifications
else
    shift words
    ((CURRENT--))
    _arguments $specifications
fi

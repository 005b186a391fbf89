#include <algorithm>
#include <optional>

#include "gpuprobe/error.hpp"
#include "gpuprobe/model/expression.hpp"
#include "gpuprobe/params.hpp"
#include "gpuprobe/text.hpp"
#include "model/c_words.hpp"

namespace gpuprobe {

using Code = Expression::Code;

struct Operator {
    std::string_view symbol;
    Code code;
    int precedence;
};

namespace {

// A parenthesis and a ? wait for their partner; what follows a : ends with anything that closes.
constexpr int awaits_partner = 0;
constexpr int alternative = 1;
constexpr int unary = 12;

constexpr std::array<Operator, 4> unary_operators{{{"-", Code::negate, unary},
                                                   {"+", Code::identity, unary},
                                                   {"~", Code::complement, unary},
                                                   {"!", Code::logical_not, unary}}};

constexpr std::array<Operator, 5> functions{{{"min", Code::least, awaits_partner},
                                             {"max", Code::greatest, awaits_partner},
                                             {"abs", Code::absolute, unary},
                                             {"__brev", Code::reverse_bits, unary},
                                             {"__popc", Code::count_bits, unary}}};

/// Longer symbols first.
constexpr std::array<Operator, 18> binary_operators{{
    {"<<", Code::shift_left, 9},
    {">>", Code::shift_right, 9},
    {"<=", Code::less_equal, 8},
    {">=", Code::greater_equal, 8},
    {"==", Code::equal, 7},
    {"!=", Code::unequal, 7},
    {"&&", Code::logical_and, 3},
    {"||", Code::logical_or, 2},
    {"*", Code::times, 11},
    {"/", Code::divide, 11},
    {"%", Code::remainder, 11},
    {"+", Code::plus, 10},
    {"-", Code::minus, 10},
    {"<", Code::less, 8},
    {">", Code::greater, 8},
    {"&", Code::bit_and, 6},
    {"^", Code::bit_xor, 5},
    {"|", Code::bit_or, 4},
}};

/// "a, b and c".
std::string names_text(const Variables& variables) {
    return join_and(Strings(variables.begin(), std::ranges::find(variables, "")));
}

Error unknown_variable(std::string_view word, const Variables& variables) {
    std::string message = "unknown name " + in_quotes(word);
    if (!variables.front().empty()) {
        message += (variables[1].empty() ? "; the variable is " : "; the variables are ") +
                   names_text(variables);
    }
    return bad_input(message);
}

}  // namespace

/// Operator precedence with a stack of its own, so that no text can exhaust the machine's.
class Expression::Parser {
  public:
    Parser(Expression& expression, const Variables& variables, const Definitions& definitions)
        : expression_(&expression),
          text_(expression.text_),
          variables_(&variables),
          definitions_(&definitions) {}

    void parse() {
        try {
            bool wants_operand = true;
            while (skip_space() || wants_operand) {
                wants_operand = wants_operand ? !take_operand() : take_operator();
            }
            close(nullptr);
        } catch (const Error& error) {
            throw error.within(expression_->place_of(place()));
        }
    }

  private:
    struct Pending {
        Operator what;
        std::size_t offset = 0;
        std::size_t jump = 0;    ///< the instruction that must learn where this ends
        IntegerType type{};      ///< of a cast
        bool has_comma = false;  ///< of min and max
    };

    [[nodiscard]] std::string_view rest() const { return text_.substr(offset_); }
    [[nodiscard]] std::vector<Instruction>& program() const { return expression_->program_; }

    /// In the user's text, where all of a definition stands at its name.
    [[nodiscard]] std::size_t place() const { return name_ ? name_->first : offset_; }

    [[nodiscard]] Error expected(const std::string& what) const {
        return bad_input("expected " + what + ", found " +
                         (rest().empty() ? "the end" : in_quotes(rest())));
    }

    void pass(std::size_t characters, std::string_view written) {
        offset_ += characters;
        expression_->plain_text_ += written;
        if (std::max(offset_, expression_->plain_text_.size()) > most_characters) {
            throw bad_input("it is past the limit of " + counted(most_characters, "character"));
        }
    }

    /// False at the end.
    bool skip_space() {
        if (name_ && rest().empty()) {
            text_ = expression_->text_;
            offset_ = name_->second;
            name_.reset();
        }
        const std::size_t blank = blank_length(rest());
        const std::string_view next = rest().substr(blank);
        if (next.empty() ||
            (next.starts_with(';') && blank_length(next.substr(1)) + 1 == next.size())) {
            pass(rest().size(), "");
            return false;
        }
        pass(blank, blank > 0 && !expression_->plain_text_.empty() ? " " : "");
        if (rest().starts_with("++") || rest().starts_with("--")) {
            throw bad_input("an expression cannot change a variable with ++ or --");
        }
        return true;
    }

    template <std::size_t Count>
    [[nodiscard]] const Operator* next_of(const std::array<Operator, Count>& operators) const {
        const auto found = std::ranges::find_if(
            operators, [&](const Operator& one) { return rest().starts_with(one.symbol); });
        return found == operators.end() ? nullptr : &*found;
    }

    /// Holds an operator back until its right side is complete.
    void hold(const Operator& what) {
        hold_unwritten(what);
        pass(what.symbol.size(), what.symbol);
    }

    void hold_unwritten(const Operator& what) {
        pending_.push_back({what, place(), program().size()});
        const auto nests = [](const Pending& one) {
            return one.what.precedence <= alternative || one.what.precedence == unary;
        };
        if (static_cast<std::size_t>(std::ranges::count_if(pending_, nests)) > most_nesting) {
            throw bad_input("the nesting is too deep: the limit is " +
                            counted(most_nesting, "level"));
        }
        if (what.code >= Code::logical_and) {
            program().push_back({what.code, 0, place()});
        }
    }

    void push(Code code, std::int64_t value, Type type) {
        program().push_back({code, value, place()});
        types_.push_back(type);
    }

    Type pop_type() {
        const Type type = types_.back();
        types_.pop_back();
        return type;
    }

    /// For an operator that does not jump.
    void emit(const Pending& held) {
        const Code code = held.what.code;
        Type type = pop_type();
        if (code >= Code::times) {
            const Type left = pop_type();
            type =
                code == Code::shift_left || code == Code::shift_right ? left : std::max(left, type);
        }
        program().push_back({code, held.type.bits, held.offset, type});
        const bool gives_int = code == Code::logical_not || code == Code::count_bits ||
                               (code >= Code::less && code <= Code::unequal);
        types_.push_back(gives_int ? Type::plain_int : type);
        if (code == Code::reverse_bits) {
            types_.back() = Type::unsigned_int;
        } else if (code == Code::cast) {
            program().back().code = held.type.bits == 1 ? Code::to_truth : code;
            types_.back() = held.type.promoted();
        }
    }

    void land(std::size_t jump, std::size_t target) const {
        program()[jump].value = static_cast<std::int64_t>(target);
    }

    /// Emits the operators held back that bind at least so tightly.
    void release(int precedence) {
        for (; !pending_.empty() && pending_.back().what.precedence >= precedence;
             pending_.pop_back()) {
            const Pending& held = pending_.back();
            if (held.what.code < Code::logical_and) {
                emit(held);
                continue;
            }
            land(held.jump, program().size());
            const Type right = pop_type();
            const Type both = std::max(pop_type(), right);
            const bool chooses = held.what.code == Code::jump;
            if (chooses) {
                pop_type();  // the condition's
            }
            types_.push_back(chooses ? both : Type::plain_int);
            program().push_back({chooses ? Code::identity : Code::to_truth, 0, held.offset, both});
        }
    }

    /// Ends what `opener` began, or with null the whole expression.
    Pending close(const char* opener) {
        release(alternative);
        if (pending_.empty()) {
            if (opener != nullptr) {
                throw bad_input(in_quotes(rest().substr(0, 1)) + " has no " + in_quotes(opener));
            }
            return {};
        }
        const Pending opened = pending_.back();
        if (opener == nullptr || opened.what.symbol != opener) {
            offset_ = opened.offset;
            name_.reset();
            throw bad_input(opened.what.symbol == "(" ? "this '(' has no ')'"
                                                      : "this '?' has no ':'");
        }
        pending_.pop_back();
        return opened;
    }

    /// If the rest begins with `before`, a type and `after`: that type, with the length of all
    /// three.
    [[nodiscard]] std::optional<IntegerType> type_between(std::string_view before,
                                                          std::string_view after) const {
        std::size_t at = 0;
        const auto takes = [&](std::string_view part) {
            const bool is_there = rest().substr(at).starts_with(part);
            at += is_there ? part.size() + blank_length(rest().substr(at + part.size())) : 0;
            return is_there;
        };
        if (!takes(before) || (before == "static_cast" && !takes("<"))) {
            return std::nullopt;
        }
        std::optional<IntegerType> type = integer_type_at(rest().substr(at));
        at += type ? type->length : 0;
        if (!type || !takes(after)) {
            return std::nullopt;
        }
        type->length = at;
        return type;
    }

    /// `(int)`, or the part of `static_cast<int>(...)` or `int(...)` before its parenthesis.
    bool take_cast() {
        for (const auto& [before, after] : {std::pair("(", ")"), {"static_cast", ">"}, {"", ""}}) {
            if (const std::optional<IntegerType> type = type_between(before, after)) {
                hold_unwritten({"", Code::cast, unary});
                pending_.back().type = *type;
                pass(type->length, "(" + type->name() + ")");
                if (*before != '(' && !rest().starts_with('(')) {
                    throw expected("'(' after the type");
                }
                return true;
            }
        }
        return false;
    }

    bool take_call(std::string_view word) {
        const std::string_view name = word.substr(namespace_length(word));
        const std::size_t opening = word.size() + blank_length(rest().substr(word.size()));
        const auto* const function = std::ranges::find(functions, name, &Operator::symbol);
        if (function == functions.end() || !rest().substr(opening).starts_with('(')) {
            return false;
        }
        if (function->precedence == unary) {
            hold_unwritten(*function);
        }
        pass(opening, name);
        hold(
            {"(", function->precedence == unary ? Code::identity : function->code, awaits_partner});
        return true;
    }

    /// Of `sizeof(float)`, `warpSize` or a number.
    bool take_constant(std::string_view word) {
        std::string number(word == "warpSize" ? "32" : word);
        std::size_t length = word.size();
        if (const std::size_t closing = rest().find(')');
            word == "sizeof" && closing != std::string_view::npos) {
            const std::string_view inside = trim(rest().substr(length, closing - length));
            const int bytes = inside.starts_with('(') ? size_of_type(trim(inside.substr(1))) : 0;
            if (bytes == 0) {
                throw expected("sizeof of a built-in type");
            }
            number = std::to_string(bytes) + "ul";
            length = closing + 1;
        }
        if (!is_digit(number.front())) {
            return false;
        }
        const Literal literal = literal_of(number);
        push(Code::constant, literal.value, literal.type);
        pass(length, literal.text);
        return true;
    }

    /// False if it was only what comes before one.
    bool take_operand() {
        if (const Operator* prefix = next_of(unary_operators); prefix != nullptr) {
            hold(*prefix);
            return false;
        }
        const std::string_view word = word_at(rest());
        if (take_cast() || take_call(word)) {
            return false;
        }
        if (rest().starts_with('(')) {
            hold({"(", Code::identity, awaits_partner});
            return false;
        }
        if (word.empty()) {
            throw expected("a number, a name or '('");
        }
        if (const auto known = definitions_->find(word); known != definitions_->end() && !name_) {
            name_ = {offset_, offset_ + word.size()};
            text_ = known->second;
            offset_ = 0;
            return false;
        }
        if (const auto* variable = std::ranges::find(*variables_, word);
            variable != variables_->end()) {
            push(Code::variable, variable - variables_->begin(),
                 word.find('.') == std::string_view::npos ? Type::plain_int : Type::unsigned_int);
            pass(word.size(), word);
        } else if (!take_constant(word)) {
            throw unknown_variable(word, *variables_);
        }
        return true;
    }

    /// Whether the innermost parenthesis is that of min or max, with one argument so far.
    bool wants_comma() {
        release(alternative);
        return !pending_.empty() && pending_.back().what.symbol == "(" &&
               pending_.back().what.code != Code::identity && !pending_.back().has_comma;
    }

    /// Whether an operand must follow.
    bool take_operator() {
        if (const Operator* infix = next_of(binary_operators); infix != nullptr) {
            release(infix->precedence);
            hold(*infix);
        } else if (rest().starts_with('?')) {
            release(alternative + 1);
            hold({"?", Code::condition, awaits_partner});
        } else if (rest().starts_with(':')) {
            const std::size_t condition = close("?").jump;
            hold({":", Code::jump, alternative});
            land(condition, program().size());
        } else if (rest().starts_with(',') && wants_comma()) {
            pending_.back().has_comma = true;
            pass(1, ",");
        } else if (rest().starts_with(')')) {
            if (wants_comma()) {
                throw expected("',' and a second argument");
            }
            if (const Pending opened = close("("); opened.has_comma) {
                emit(opened);
            }
            pass(1, ")");
            return false;
        } else {
            throw expected("an operator");
        }
        return true;
    }

    Expression* expression_;
    std::string_view text_;
    const Variables* variables_;
    const Definitions* definitions_;
    /// Where the name begins and ends whose definition `text_` is.
    std::optional<std::pair<std::size_t, std::size_t>> name_;
    std::vector<Type> types_;  ///< of the operands so far
    std::size_t offset_ = 0;
    std::vector<Pending> pending_;
};

Expression::Expression(std::string_view text, const Variables& variables,
                       const Definitions& definitions)
    : text_(trim(text)) {
    if (text_.empty()) {
        throw bad_input("the expression is empty");
    }
    Parser(*this, variables, definitions).parse();
}

}  // namespace gpuprobe

//! The weight of each feature. `cargo bench --bench fit` starts from `expected`, and prints these rows with `fitted` anew.

use super::case::Case;
use super::deeper::*;
use super::features::*;
use super::hypothesis::Weighing;

#[cfg_attr(not(feature = "internals"), expect(dead_code, reason = "only the fitting tool reads the first two"))]
pub struct Weight {
    pub name: &'static str,
    /// What reasoning alone gives it. The fit stays near this unless the cases say otherwise.
    pub expected: f64,
    pub fitted: f64,
}

/// Whether something holds of a rival and of the best hypothesis, which are given in that order.
pub type Sign = fn(&Case, usize, usize) -> bool;

macro_rules! weights {
    ($($table:ident: $kind:ty = $of:ident { $($feature:ident $expected:literal => $fitted:literal;)* })*) => {
        /// Those of each table in turn.
        pub const WEIGHTS: &[Weight] =
            &[$($(Weight { name: stringify!($feature), expected: $expected, fitted: $fitted },)*)*];
        $(pub const $table: &[$kind] = &[$($of!($feature)),*];)*
    };
}

macro_rules! function {
    ($feature:ident) => {
        $feature
    };
}

macro_rules! method {
    ($sign:ident) => {
        |case, rival, best| case.$sign(rival, best)
    };
}

weights! {
    // A suspect beside the harm.
    FEATURES: fn(&Weighing) -> f64 = function {
        explains_harm 4.0 => 4.3;
        comes_just_before 1.5 => 2.3;
        harm_began_before -2.5 => -2.4;
        comes_after_a_tied_error -1.0 => -1.6;
        ends_with_the_harm 0.7 => 0.5;
        lasts_as_long_as_the_harm 1.5 => 1.3;
        recurs_with_the_harm 1.5 => 1.2;
        holds_meanwhile 3.0 => 3.0;
        has_its_own_complaint 0.8 => 0.6;
        has_a_deeper_suspect -1.5 => -1.6;
        is_on_the_blamed_host 1.0 => 0.8;
        carries_the_lost_calls 1.2 => 1.3;
        tells_of_the_delay 4.0 => 4.0;
        shares_a_request 1.0 => 1.0;
        is_quoted 1.0 => 0.8;
        shares_a_resource 0.7 => -0.3;
        shares_a_rare_name 0.8 => 1.3;
        is_blamed 1.5 => 1.7;
        is_needed 0.5 => 0.7;
        is_of_the_host 0.5 => 0.5;
        leads_there_by_a_rule 0.7 => 1.1;
        is_a_stranger -0.5 => -0.5;
        is_a_lone_stranger -3.0 => -2.4;
        is_outlasted_by_the_harm -1.5 => -1.5;
        its_writer_exits 1.5 => 2.0;
        is_steady -2.5 => -2.4;
        comes_in_healthy_times -1.5 => -1.6;
        is_part_of_planned_work -1.5 => -0.9;
        is_harmless -3.0 => -3.1;
        is_clients_fault -2.5 => -2.6;
        gives_a_reason 2.2 => 3.8;
        is_grave 1.0 => 1.4;
        is_known 0.3 => 1.2;
        has_a_traceback 0.7 => 1.5;
        is_an_error 0.7 => 0.6;
        is_fatal 0.3 => 0.4;
        says_nothing_is_wrong -2.5 => -2.7;
        is_a_symptom -1.0 => -1.5;
        passes_the_blame -0.7 => -0.3;
        is_an_answer -2.0 => -2.4;
        tells_of_an_exit -0.7 => -0.8;
        is_an_outage 1.2 => 1.0;
        was_planned -1.0 => -0.7;
        is_a_change 0.3 => 0.3;
        is_stated 1.0 => 1.6;
        is_a_suspicion -2.0 => -2.2;
        is_a_last_word 1.0 => 1.0;
        hints_at_a_reason 1.2 => 1.6;
        refused_the_harmed 5.0 => 5.0;
        harm_blames_another -2.0 => -1.9;
        blames_what_is_down -2.0 => -2.0;
        is_new_where_the_fault_is 1.0 => 1.0;
        rests_on_what_is_down -2.0 => -2.3;
        may_be_the_lost_listener 0.8 => 1.0;
        keeps_coming 0.3 => 0.2;
    }
    // Added to the score of the suspect that it may have caused.
    STEP_FEATURES: fn(&Step) -> f64 = function {
        goes_a_step_deeper -7.0 => -7.5;
        upper_gives_no_reason 1.5 => 0.9;
        upper_points_elsewhere 1.5 => 1.4;
        lower_is_pointed_at 2.5 => 1.9;
        lower_is_beneath 2.0 => 2.0;
        lower_is_a_usual_cause 1.0 => -0.3;
        lower_is_a_known_cause 4.0 => 4.2;
        lower_shares_words 2.0 => 1.7;
        lower_is_a_stranger -1.5 => -1.3;
        lower_comes_just_before 1.5 => 1.1;
        lower_goes_on_beneath 2.5 => 1.6;
        lower_recurs_with_it 2.5 => 3.5;
        lower_is_lone -1.5 => -1.6;
        lower_gives_a_reason 1.5 => 2.4;
        lower_is_grave 1.0 => 1.1;
        lower_is_grave_where_blamed 3.0 => 3.0;
        lower_is_routine -2.5 => -2.8;
        lower_is_everyday -3.0 => -3.1;
        lower_is_a_deed -1.5 => -1.4;
    }
    // Added to the score of the best, which only passes on what it says.
    SOURCE_SIGNS: Sign = method {
        is_quoted_by_caller 1.0 => 1.0;
        is_the_stoppage_that_it_meets 1.0 => 1.0;
        is_why_it_was_refused 1.0 => 1.0;
        is_why_it_refused 1.0 => 1.0;
        is_why_its_login_failed 1.0 => 1.0;
        is_why_it_was_denied 1.0 => 1.0;
        is_its_own_complaint 1.0 => 1.0;
        is_what_it_lacks_meanwhile 1.0 => 1.0;
        is_why_its_file_failed 1.0 => 1.0;
        is_why_it_is_missing 1.0 => 1.0;
        is_in_the_log_it_names 1.0 => 1.0;
        is_why_its_command_failed 1.0 => 1.0;
        is_more_exact 1.0 => 1.0;
        is_the_reason_in_its_breath 1.0 => 1.0;
        comes_before_it_each_time 1.0 => 1.0;
        is_its_known_cause_beneath 1.0 => 1.0;
        is_its_known_cause_in_the_request 1.0 => 1.0;
        is_its_known_cause_in_step 1.0 => 1.0;
        is_its_known_cause_on_its_host 1.0 => 1.0;
        is_down_behind_it 1.0 => 1.0;
        is_its_prelude 1.0 => 1.0;
        has_built_up_to_it 1.0 => 1.0;
        is_a_known_cause_of_the_sign 1.0 => 1.0;
        is_what_cut_it_off 1.0 => 1.0;
        is_a_deeper_sign 1.0 => 1.0;
        is_further_down_the_wait 1.0 => 1.0;
        is_what_clogs_it 1.0 => 1.0;
        is_why_it_was_stopped 1.0 => 1.0;
        is_why_it_stays_down 1.0 => 1.0;
        is_why_it_stopped_answering 1.0 => 1.0;
        is_why_it_was_cut_off 1.0 => 1.0;
        is_why_it_is_off 1.0 => 1.0;
        is_why_it_was_reset 1.0 => 1.0;
        is_why_it_was_fenced 1.0 => 1.0;
        is_why_it_never_settled 1.0 => 1.0;
        is_why_it_exited 1.0 => 1.0;
        is_why_its_host_stays_away 1.0 => 1.0;
        is_its_precursor 1.0 => 1.0;
        is_the_deed_behind_it 1.0 => 1.0;
        is_the_upgrade_behind_it 1.0 => 1.0;
    }
    // Added to its own score, since the best may be its effect.
    FORERUNNER_SIGNS: Sign = method {
        is_a_reason_in_step 2.0 => 2.0;
        is_an_earlier_fault 2.0 => 2.0;
    }
}
